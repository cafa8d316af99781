\name{gp_fit}
\alias{gp_fit}
\alias{gp_fit.formula}
\alias{gp_fit.default}
\title{Fit an Emulator}
\description{
Fits a Gaussian-process emulator to the runs of a simulator. With no options it chooses and
calibrates the model itself, and finds any noise. \code{method = "ml"} gives the textbook model.
}
\usage{
gp_fit(x, ...)
\method{gp_fit}{formula}(formula, data = NULL, ...)
\method{gp_fit}{default}(x, y, ...)
}
\arguments{
\item{formula}{The outputs and inputs, as in \code{y ~ .}, \code{cbind(a, b) ~ .} or
  \code{log(y) ~ log(x1) + f}.}
\item{data}{A data frame with a row for each run.}
\item{x}{The inputs: a data frame, a matrix, or a vector for one input.}
\item{y}{The outputs: a vector, or a data frame or matrix with a column for each. Or the names
  of columns of \code{x}.}
\item{\dots}{Options by name, such as \code{kernel}, \code{trend} or \code{noise_variance}: see
  \code{\link{gp_options}}. Values that are named by input or output may come in any order, but
  all must be there. \code{inputs} gives distributions as in \code{\link{gp_design}}, which the
  model keeps as the default of later calls. \code{fidelity} has the level of each run, from 0 for
  the coarsest. \code{gradients} has a row for each run and columns that may be named by input, where
  one that is left out is unknown; for several outputs it is a list of those, or an array as from
  \code{\link{gp_gradient}}.}
}
\details{
Factor, character and logical columns are categorical inputs. Runs may be repeated. A missing
value is an error that names its row: no row is ever dropped.

Each variable of a formula is one input or output, named as it was written, and every result is on
that scale: a model of \code{log(y)} predicts \code{log(y)}, and its input \code{log(x1)} has
gradients and effects in the logarithm. New data and distributions may name either \code{x1} or
\code{"log(x1)"}, and suggestions come back as \code{x1}. The model already has all interactions, so \code{a * b} is
\code{a + b}. The trend is an option, not a part of the formula.

A constant from the workspace keeps the value that it had at the fit, and \code{scale(x)} keeps the
centre and scale of the runs. A term that depends on the other rows in any other way,
such as \code{I(x / max(x))} or \code{rank(x)}, is not worked out for new data.
}
\value{A model of class \code{gp_model}. It is an ordinary value: see \code{\link{gp_save}}.}
\seealso{\code{\link{gp_describe}}, \code{\link{predict.gp_model}}, \code{\link{plot.gp_model}}}
\examples{
runs <- read.csv(system.file("extdata", "jet_engine.csv", package = "gpemu"))
model <- gp_fit(temperature ~ ., runs)
summary(model)

gp_fit(runs[1:2], runs$temperature, method = "ml", kernel = "gaussian", noise = "none")

# Noisy, repeated runs with two factors
gp_fit(log(breaks) ~ wool + tension, warpbreaks)
}
\keyword{models}
