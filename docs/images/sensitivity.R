# Draws sensitivity.png: scripts/hosts/r run docs/images/sensitivity.R docs/images/sensitivity.png
library(gpemu)

# The cycle time of a piston in a cylinder, a standard test simulator.
piston <- function(mass, area, volume, spring, pressure, ambient, gas) {
  force <- pressure * area + 19.62 * mass - spring * volume / area
  work <- pressure * volume * ambient / gas
  swept <- area / (2 * spring) * (sqrt(force^2 + 4 * spring * work) - force)
  2 * pi * sqrt(mass / (spring + area^2 * work / swept^2))
}
box <- list(
  mass = c(30, 60), area = c(0.005, 0.02), volume = c(0.002, 0.01), spring = c(1000, 5000),
  pressure = c(9e4, 11e4), ambient = c(290, 296), gas = c(340, 360)
)
runs <- gp_design(35, box, seed = 1)
runs$`cycle time` <- do.call(piston, runs)
indices <- gp_sensitivity(gp_fit(`cycle time` ~ ., runs), box, intervals = TRUE)

png(commandArgs(TRUE)[1], 1100, 740, res = 150)
par(mar = c(3.6, 0, 4, 1), mgp = c(2.2, 0.7, 0))
plot(indices, main = "A piston from 35 runs, with 90% intervals", cex.main = 1)
invisible(dev.off())
