\name{gp_best}
\alias{gp_best}
\alias{plot.gp_search}
\alias{print.gp_search}
\title{The Best Runs So Far}
\description{
Finds the best feasible run, or the Pareto front, for the goal \code{"minimum"}, \code{"maximum"} or
\code{"pareto"}. The points from \code{\link{gp_suggest}} have the same result as their attribute
\code{"search"}.
}
\usage{
gp_best(model, inputs = NULL, ...)
\method{plot}{gp_search}(x, which = NULL, ...)
}
\arguments{
\item{model}{A model from \code{\link{gp_fit}}. With \code{failed_runs = TRUE}, \code{NA} marks a run that failed.}
\item{inputs}{The region, as in \code{\link{gp_suggest}}.}
\item{x}{The result of \code{gp_best}.}
\item{which}{\code{"progress"} for the best value by run, or \code{"front"}.}
\item{\dots}{The \code{goal} and its options; for \code{plot}, graphical parameters.}
}
\details{
These options of \code{gp_best} and \code{gp_suggest} may name just the columns that they are about.
\describe{
\item{\code{directions}}{\code{c(mass = -1, life = 1)} seeks low mass and long life.}
\item{\code{output_bounds}}{\code{list(stress = c(-Inf, 200))}.}
\item{\code{input_constraints}}{\code{list(c(a = 1, b = -1, high = 0))} keeps \code{a - b} at 0 or less,
  and \code{low} bounds a sum from below. \code{\link{gp_design}} takes it too.}
}
}
\value{
A list with the \code{best_rows} of \code{\link{gp_runs}}, the \code{expected_gain} of one more run,
and which are the \code{feasible_runs}.
}
\examples{
runs <- transform(gp_design(15, c("a", "b"), seed = 1), cost = a + b, error = (1 - a)^2 + (1 - b)^2)
model <- gp_fit(cbind(cost, error) ~ a + b, runs)
gp_best(model, goal = "minimum", output_bounds = list(error = c(-Inf, 0.5)))
plot(gp_best(model, directions = c(cost = -1, error = -1)))
}
\keyword{design}
