# Draws the library's figures in base graphics. The manual's page on plots lays out their entries.

# Calls a plotting function with our arguments, over which the user's win.
draw <- function(plotter, ours, theirs) {
  do.call(plotter, c(ours[setdiff(names(ours), names(theirs))], theirs), quote = TRUE)
}

symbols_of <- c(points = 20L, crosses = 4L, boxes = 15L, band = 15L)

# The lines of margin that labels need when they stand out from an axis, up to a third of the figure.
label_margin <- function(labels) min(max(strwidth(labels, "inches")), min(par("fin")) / 3) / par("csi") + 1.5

# Contours or tiles, with their colour key in the right margin.
draw_surface <- function(layer, colours, key) {
  if (length(colours) == 1L) colours <- colorRampPalette(c("white", colours))(64L)
  grid <- list(x = unique(layer$x), y = unique(layer$y))
  grid$z <- matrix(layer$value, length(grid$x))
  image(grid, zlim = key, col = colours, add = TRUE)
  if (layer$kind == "contours") contour(grid, add = TRUE, labcex = 0.8)
  sides <- grconvertX(grconvertX(1, "npc", "inches") + c(0.6, 1.6) * par("csi"), "inches")
  edges <- grconvertY(seq(0, 1, length.out = length(colours) + 1L), "npc")
  rect(sides[1L], edges[-length(edges)], sides[2L], edges[-1L], col = colours, border = colours, xpd = TRUE)
  ticks <- axisTicks(key, FALSE)
  axis(4L, grconvertY((ticks - key[1L]) / diff(key), "npc"), ticks, pos = sides[2L], las = 1L, cex.axis = 0.8)
}

draw_layer <- function(layer, style, key, unclipped) {
  x <- layer$x
  y <- layer$y
  col <- style$col
  switch(layer$kind,
    line = draw(lines, list(x = x, y = y, lwd = 2), style),
    dashes = lines(x, y, col = col, lty = 2L),
    band = polygon(c(x, rev(x)), c(y, rev(layer$y2)), col = col, border = NA),
    points = ,
    crosses = draw(points, list(x = x, y = y, pch = symbols_of[[layer$kind]], xpd = unclipped), style),
    segments = segments(x, y, layer$x2, layer$y2, col = col, lwd = 1.3),
    boxes = rect(x, y, layer$x2, layer$y2, col = col, border = NA),
    text = text(x, y, layer$text, col = col, cex = min(0.9, 8 / diff(par("usr")[1:2]))),
    labels = text(x, y, layer$text, col = col, cex = 0.8, pos = 4L, offset = 0.3, xpd = unclipped),
    draw_surface(layer, col, key)
  )
}

# The user's `col` is for the figure's only series, or else has a colour for each.
layer_style <- function(figure, k, theirs) {
  series <- figure$layer_series[k]
  style <- if (series) theirs[intersect(names(theirs), c("col", "lwd", "lty", "pch"))]
  count <- max(figure$layer_series)
  if (length(style$col) && count > 1L) style$col <- rep_len(style$col, count)[series]
  if (length(style$col)) style else c(style, list(col = figure$layer_colour[k]))
}

draw_panel <- function(figure, panel, notes, theirs) {
  axes <- 3L * panel - 2:0
  limits <- lapply(axes, function(k) c(figure$axis_low[k], figure$axis_high[k]))
  ticks <- lapply(axes[1:2], function(k) figure$tick_name[figure$tick_axis == k])
  layers <- which(figure$layer_panel == panel)
  kinds <- figure$layer_kind[layers]
  upright <- length(ticks[[1L]]) * max(0, strwidth(ticks[[1L]], "inches")) > 0.55 * par("fin")[1L]
  beside <- c(upright, length(ticks[[2L]]) > 0L)
  label_lines <- rep(par("mgp")[1L], 2L)
  label_lines[beside] <- vapply(ticks[beside], label_margin, 0)
  needed <- c(label_lines + 1.1 + c(0.85 * length(notes), 0), 0, 5.5 * any(kinds %in% c("contours", "tiles")))
  old <- par(mar = pmax(par("mar"), needed))
  on.exit(par(old))
  ours <- list(
    x = NA, xlim = limits[[1L]], ylim = limits[[2L]], xaxs = "i", yaxs = "i", xlab = "", ylab = "",
    xaxt = if (length(ticks[[1L]])) "n" else "s", yaxt = if (beside[2L]) "n" else "s",
    log = paste(c("x", "y")[figure$axis_log[axes[1:2]] > 0], collapse = ""), main = figure$panel_title[panel]
  )
  draw(plot, ours, theirs)
  for (side in 1:2) {
    names <- ticks[[side]]
    if (length(names)) axis(side, seq_along(names), names, las = 1L + beside[side], gap.axis = -1)
    label <- `names<-`(list(figure$axis_label[axes[side]]), c("xlab", "ylab")[side])
    if (!names(label) %in% names(theirs)) {
      draw(title, c(label, line = label_lines[side]), theirs[endsWith(as.character(names(theirs)), ".lab")])
    }
  }
  styles <- lapply(layers, layer_style, figure = figure, theirs = theirs)
  for (j in seq_along(layers)) {
    layer <- lapply(figure[c("x", "y", "x2", "y2", "value")], `[`, figure$mark_layer == layers[j])
    if (kinds[j] %in% c("text", "labels")) layer$text <- figure$text[layer$value]
    # Marks on the frame are drawn whole, unless the user's limits may leave some outside it.
    draw_layer(c(layer, kind = kinds[j]), styles[[j]], limits[[3L]], !any(c("xlim", "ylim") %in% names(theirs)))
  }
  box()
  keyed <- nzchar(figure$layer_label[layers])
  if (any(keyed)) {
    legend(
      "bottomright", paste0(figure$layer_label[layers][keyed], "  "),
      pch = symbols_of[kinds[keyed]], lty = (!kinds[keyed] %in% names(symbols_of)) + (kinds[keyed] == "dashes"),
      lwd = 2, pt.lwd = 1,
      col = unlist(lapply(styles[keyed], function(style) style$col[1L])), pt.cex = 1.4, cex = 0.85, seg.len = 1,
      x.intersp = 0.5, bty = "n", horiz = TRUE, inset = c(0, 1), xpd = TRUE
    )
  }
  write_notes(notes, label_lines[1L] + 1, FALSE)
}

write_notes <- function(notes, line, outer) {
  for (k in seq_along(notes)) mtext(notes[k], 1L, line + 0.85 * (k - 1), outer, cex = 0.8 * par("cex"), col = "grey30")
}

# `theirs` are the user's graphical parameters.
draw_figure <- function(figure, theirs) {
  count <- length(figure$panel_title)
  if (count == 1L) {
    return(draw_panel(figure, 1L, figure$notes, theirs))
  }
  old <- par(
    mfrow = c(ceiling(count / figure$columns), figure$columns), oma = c(0.85 * length(figure$notes) + 0.3, 0, 0, 0),
    mar = c(0, 0, if (any(nzchar(figure$panel_title))) 4 else 1.5, 1.5), mgp = c(2.3, 0.8, 0)
  )
  on.exit(par(old))
  for (panel in seq_len(count)) draw_panel(figure, panel, NULL, theirs)
  write_notes(figure$notes, 0, TRUE)
}
