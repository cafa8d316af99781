\name{gp_validate}
\alias{gp_validate}
\alias{gp_leave_one_out}
\alias{gp_cross_validate}
\alias{plot.gp_validation}
\alias{as.data.frame.gp_validation}
\title{Check a Model}
\description{
\code{gp_leave_one_out} predicts each run from the runs at the other points, at the fitted
hyperparameters, which is quick but often too hopeful. \code{gp_cross_validate} cuts the runs into
\code{folds}, and predicts each from a fresh fit to the others. It keeps together the runs at one
point, the steps of one simulation, and the runs at one level of a grid.
\code{gp_validate} predicts runs that were held out. The plot shows the runs and
their standardized errors against the predictions, and numbers the three worst.
}
\usage{
gp_leave_one_out(model, ...)
gp_cross_validate(model, ...)
gp_validate(model, newdata, y = NULL, ...)
\method{plot}{gp_validation}(x, output = NULL, which = NULL, top = NULL, ...)
\method{as.data.frame}{gp_validation}(x, row.names = NULL, optional = FALSE, ...)
}
\arguments{
\item{model}{A model from \code{\link{gp_fit}}.}
\item{newdata}{The held-out runs, with their outputs unless \code{y} is given.}
\item{y}{Their outputs.}
\item{x}{The result of any of these functions.}
\item{which}{\code{"validation"} for one output, or \code{"curves"} for whole runs beside their
  predictions, which is the default for a curve if no \code{output} is named.}
\item{top}{The most runs to draw as curves.}
\item{output}{The name or number of the output to draw.}
\item{row.names, optional}{As in \code{\link{as.data.frame}}.}
\item{\dots}{Options such as \code{level} or \code{folds} (see \code{\link{gp_options}}), or graphical parameters.}
}
\value{
A list with \code{observed}, \code{mean}, \code{sd} and \code{standardized_error} for each run;
\code{rmse}, \code{q2} and the intervals' \code{coverage}; and the rows of the \code{worst_runs}.
\code{as.data.frame} gives the first four, with a row for each \code{output} and \code{run}.
Cross-validation adds the \code{fold} of each run to both, and says what was \code{kept_together}.
Past five outputs, it prints only the five with the lowest \code{q2}.
}
\examples{
simulator <- function(runs) transform(runs, y = sin(4 * x1) + x2^2)
model <- gp_fit(y ~ ., simulator(gp_design(15, 2, seed = 1)))
gp_leave_one_out(model)
gp_cross_validate(model, folds = 5)
check <- gp_validate(model, simulator(gp_design(40, 2, seed = 2)))
check$rmse
plot(check)
}
