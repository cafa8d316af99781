# Inputs such as log(load). Their distributions may be given for `load`, and points come back as `load`.

# The one column of values that a recipe makes of the values `x` of its one variable.
transformed <- function(recipe, x) suppressWarnings(follow(recipe, `names<-`(list(x), recipe$needs))[[1L]])

# The range of a recipe's variable, if the recipe rises or falls throughout it.
monotone_range <- function(recipe, needs) {
  if (length(needs) == 1L && length(recipe$gives) == 1L && is.vector(needs[[1L]], "numeric")) {
    ends <- range(needs[[1L]])
    values <- tryCatch(transformed(recipe, seq(ends[1L], ends[2L], length.out = 201L)), error = function(e) NULL)
    if (is.numeric(values) && isTRUE(abs(sum(sign(diff(values)))) == 200)) ends
  }
}

# The recipes that can be undone, named by their variables, which no other input uses.
reversible <- function(side) {
  used <- c(side$names, unlist(lapply(side$derived, `[[`, "needs")))
  alone <- function(recipe) length(recipe$range) && !recipe$needs_all_runs && sum(used == recipe$needs) == 1L
  recipes <- Filter(alone, side$derived)
  `names<-`(as.list(recipes), vapply(recipes, `[[`, "", "needs"))
}

# Points with the variable of each such recipe in place of its input.
in_own_units <- function(points, side) {
  for (recipe in reversible(side)) {
    grid <- sort(c(recipe$range, 0, -2^(-300:300), 2^(-300:300)))
    undo <- function(value) {
      crossings <- which(diff(sign(transformed(recipe, grid) - value)) != 0)
      k <- crossings[which.min(pmax(recipe$range[1L] - grid[crossings + 1L], grid[crossings] - recipe$range[2L]))]
      if (!length(k)) fail(recipe$gives, " cannot be ", value, ": give a range for '", recipe$needs, "' in inputs")
      signif(uniroot(function(x) transformed(recipe, x) - value, grid[k + 0:1], tol = 1e-300)$root, 14L)
    }
    points[[recipe$gives]] <- vapply(points[[recipe$gives]], undo, 0)
    names(points)[names(points) == recipe$gives] <- recipe$needs
  }
  points
}

# The distribution of an input, from the `law` of its variable. Where the library has no kind for it,
# equally likely quantiles stand in, which cannot serve the `tails`.
transformed_law <- function(law, recipe, tails) {
  steps <- diff(transformed(recipe, exp(0:2)))
  is_log <- isTRUE(all.equal(steps[1L], steps[2L], tolerance = 1e-12))
  if (is_log && law$kind == "log_uniform") {
    law <- do.call(gp_uniform, as.list(sort(transformed(recipe, law$values))))
  } else if (is_log && law$kind == "log_normal") {
    law <- gp_normal(transformed(recipe, exp(law$values[1L])), abs(steps[1L]) * law$values[2L])
  } else if (law$kind %in% c("fixed", "sample", "weighted")) {
    law$values <- transformed(recipe, law$values)
  } else if (tails) {
    fail("for the tails of this distribution, fit ", recipe$needs, " itself and not ", recipe$gives,
         ": the default fit takes logs where they help", kind = "option")
  } else {
    law <- gp_values(transformed(recipe, gp_design(10000L, list(law), seed = 0L)[[1L]]))
  }
  if (anyNA(law$values)) fail(recipe$gives, " is undefined for part of its distribution", kind = "option")
  law
}
