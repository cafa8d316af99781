\name{gp_calibrate}
\alias{gp_calibrate}
\alias{plot.gp_calibration}
\title{Calibrate a Simulator to Measurements}
\description{
The posterior of the inputs that an experiment did not set. It allows for the emulator's uncertainty,
for measurement error and, if the misfit needs one, for a discrepancy between simulator and reality.
}
\usage{
gp_calibrate(model, x = NULL, y = NULL, inputs = NULL, points = NULL, ...)
\method{plot}{gp_calibration}(x, which = c("pairs", "fit"), inputs = NULL,
     output = NULL, top = NULL, ...)
}
\arguments{
\item{model}{A model from \code{\link{gp_fit}}.}
\item{x}{A table of the inputs that were set, with a row for each experiment. Without \code{y} it holds
  the measurements too, and other columns are ignored. For \code{plot}, the result of \code{gp_calibrate}.}
\item{y}{The measurements, with \code{NA} for gaps. Named columns may be any of the outputs.}
\item{inputs}{The priors: a list of \link[=gp_uniform]{distributions}, named by input. The others keep those of
  the fit, or else are uniform over the runs. For \code{plot}, the names of the inputs whose pairs are drawn.}
\item{points}{A table of settings at which to predict the real system.}
\item{which}{The draws in pairs, or the fit to the measurements.}
\item{output}{The one output whose fit is drawn.}
\item{top}{The most inputs in the pairs, or panels in the fit.}
\item{\dots}{Options such as \code{measurement_sd}, \code{discrepancy}, \code{samples}, \code{seed} and
  \code{output_grid}, the time of each column of \code{y} (see \code{\link{gp_options}}); or graphical parameters.}
}
\value{
A list that prints as a table. \code{draws} is a data frame of the inferred inputs, and \code{input_sample}
adds the settings, for \code{\link{gp_propagate}} and \code{\link{gp_suggest}}. \code{posterior_mean},
\code{posterior_lower} and \code{posterior_upper} have a value for each inferred input. \code{prediction},
\code{prediction_lower} and \code{prediction_upper} are of the real system. \code{discrepancy} is 1 if there
is one, and \code{not_ruled_out} is the share of the prior that history matching leaves.
}
\examples{
runs <- transform(gp_design(20, list(time = c(0, 1), rate = c(1, 3)), seed = 1), left = exp(-rate * time))
field <- data.frame(time = c(0.2, 0.5, 0.8), left = c(0.67, 0.37, 0.2))
found <- gp_calibrate(gp_fit(left ~ ., runs), field, measurement_sd = 0.01, points = list(time = 0.9))
found
found$prediction
plot(found, "fit")
}
