\name{gp_sensitivity}
\alias{gp_sensitivity}
\alias{plot.gp_sensitivity}
\title{Sobol Indices and Shapley Effects}
\description{Shares the variance of each output among the inputs, which are independent unless
the option \code{correlation} is given. Dependent inputs always get Shapley effects.}
\usage{
gp_sensitivity(model, inputs = NULL, groups = NULL, ...)
\method{plot}{gp_sensitivity}(x, which = NULL, output = NULL, top = NULL, ...)
}
\arguments{
\item{model}{A model from \code{\link{gp_fit}}.}
\item{inputs}{A list of \link[=gp_uniform]{distributions}, named by input. The other inputs are
  uniform over their range or levels in the runs, unless the fit was given their distributions.}
\item{groups}{A named list of sets of inputs, each of which gets indices of its own.}
\item{x}{The result of \code{gp_sensitivity}.}
\item{which}{\code{"indices"} or \code{"groups"} for bars, \code{"interactions"} for the matrix of
  second-order indices, or \code{"index_curves"} for the indices along the outputs. The default is the
  first, or the last for a curve if no \code{output} is named.}
\item{output}{The name or number of the output to draw.}
\item{top}{The most inputs to draw, by total index.}
\item{\dots}{Options such as \code{second_order}, \code{shapley} and \code{intervals} (see
  \code{\link{gp_options}}), or graphical parameters.}
}
\value{
A data frame with a row for each \code{output} and \code{input}, which prints as a ranked table,
or past five outputs as an overview.
\code{main} is the share that the input explains alone, and \code{total} the share that involves it.
On request it has \code{shapley}, and the 90\% intervals \code{main_lower} to \code{total_upper}.

The attribute \code{"distributions"} says what was assumed. Three more are data frames. \code{"pairs"} has the \code{second_order} indices,
\code{"groups"} those of the groups, and \code{"outputs"} each output's mean and variance, the
\code{route} and \code{error} of the integration, and the share that the runs leave \code{unresolved}.
With several outputs, \code{"overall"} has the indices over all of them together.
}
\seealso{\code{\link{gp_effects}}}
\examples{
box <- list(a = c(-pi, pi), b = c(-pi, pi), c = c(-pi, pi))
runs <- transform(gp_design(60, box, seed = 1), y = sin(a) * (1 + c^4 / 10) + 7 * sin(b)^2)
model <- gp_fit(y ~ ., runs)
indices <- gp_sensitivity(model, box, second_order = TRUE, intervals = TRUE)
indices
attr(indices, "pairs")
plot(indices)
plot(indices, "interactions")

gp_sensitivity(model, list(b = gp_normal(0, 0.5)), groups = list(outer = c("a", "c")))
}
