\name{predict.gp_model}
\alias{predict.gp_model}
\alias{as.function.gp_model}
\alias{simulate.gp_model}
\alias{gp_gradient}
\alias{gp_covariance}
\title{Predictions, Gradients, Covariance and Sample Paths}
\description{What a model says at new points.}
\usage{
\method{predict}{gp_model}(object, newdata, type = c("interval", "mean"), ...)
\method{as.function}{gp_model}(x, ...)
\method{simulate}{gp_model}(object, nsim = 1, seed = NULL, newdata, ...)
gp_gradient(model, newdata, of = c("mean", "sd"), ...)
gp_covariance(model, newdata, ...)
}
\arguments{
\item{object, model, x}{A model from \code{\link{gp_fit}}.}
\item{newdata}{A data frame or matrix with a row for each point; by default, the runs. Columns are
  matched by name and others are ignored. Without names they are taken in order. A vector is one
  point, or a column of points if the model has one input. In a list, a single value fills its column.}
\item{type}{\code{"mean"} gives the means alone, which is much quicker.}
\item{nsim}{The number of paths.}
\item{seed}{As in \code{\link[stats]{simulate}}: \code{NULL} draws from R's random stream.}
\item{of}{What to differentiate.}
\item{\dots}{Options: \code{level = 0.95} for the interval, and \code{include_noise = FALSE} for the
  uncertainty of the underlying function and not of a new run. See \code{\link{gp_options}}.}
}
\value{
\item{predict}{A data frame of \code{mean}, \code{sd}, \code{lower}, \code{upper} and \code{outside},
  which marks points beyond the range of the runs. With \code{type = "mean"}, a vector.}
\item{as.function}{A function of points that gives their means. It is the quickest way to one mean.}
\item{simulate}{A data frame with a column for each path.}
\item{gp_gradient}{A matrix of points by inputs, with 0 for a categorical input.}
\item{gp_covariance}{A matrix of points by points.}
With several outputs, each vector or matrix gains a last dimension over them, so that
\code{predict(model, points)$mean} is a matrix of points by outputs.
}
\examples{
x <- c(1, 3, 5, 6, 7, 8, 9)
model <- gp_fit(x, x * sin(x))
predict(model, c(2, 4, 10), level = 0.9)
gp_gradient(model, c(2, 4))
gp_covariance(model, c(2, 4))
optimize(as.function(model), c(3, 7))

grid <- seq(1, 9, by = 0.1)
matplot(grid, simulate(model, 5, seed = 1, newdata = grid), type = "l", ylab = "y")
}
