\name{gp_suggest}
\alias{gp_suggest}
\alias{update.gp_model}
\title{Choose the Next Runs, and Add Their Results}
\description{
\code{gp_suggest} chooses runs for a \code{goal}: \code{"accuracy"}, \code{"minimum"},
\code{"maximum"}, \code{"threshold"} for where the output crosses the option \code{threshold}, or
\code{"probability"} for how likely it is to. \code{\link{gp_best}} has \code{"pareto"}, bounds on
outputs and constraints on inputs.
\code{update} makes a new model with more runs, and leaves the old one as it was.
}
\usage{
gp_suggest(model, count = 1L, inputs = NULL, candidates = NULL, pending = NULL,
           output = NULL, input_sample = NULL, ...)
\method{update}{gp_model}(object, newdata, y = NULL, ...)
}
\arguments{
\item{model, object}{A model from \code{\link{gp_fit}}.}
\item{count}{The number of runs.}
\item{inputs}{The region, as a named list of \link[=gp_uniform]{ranges, levels or distributions}.
  The other inputs keep the distributions of the fit, or else their range or levels in the runs.}
\item{candidates}{Points to choose from, in place of the whole region.}
\item{pending}{Points whose runs have started but have no results yet.}
\item{output}{The names or numbers of the outputs that the goal is about.}
\item{input_sample}{A table of draws of the inputs, in place of distributions.}
\item{newdata}{The new runs, with their outputs unless \code{y} is given. They may have new levels.}
\item{y}{Their outputs.}
\item{\dots}{Options such as \code{goal}, or \code{refit = FALSE} to keep the hyperparameters: see
  \code{\link{gp_options}}.}
}
\value{
\code{gp_suggest} gives a data frame with a row for each run. From a data frame of \code{candidates}
it gives those rows as they are; from a matrix, the row names say which were chosen.
\code{\link[=predict.gp_model]{predict}} gives what the model expects there.
Under \code{goal = "probability"}, the attribute \code{"probability"} has the present estimate, as in
\code{\link{gp_propagate}}, and says whether it is \code{settled}.
With \code{costs}, the attribute \code{"fidelities"} has the level of each run.
\code{update} gives a model.
}
\examples{
simulator <- function(runs) transform(runs, y = x * sin(x))
region <- list(x = c(0, 10))
model <- gp_fit(y ~ x, simulator(gp_design(6, region, seed = 1)))
for (step in 1:4) {
  model <- update(model, simulator(gp_suggest(model, 1, region, goal = "minimum")))
}
gp_runs(model)
}
\keyword{design}
