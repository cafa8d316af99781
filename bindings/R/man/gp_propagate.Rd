\name{gp_propagate}
\alias{gp_propagate}
\alias{plot.gp_propagation}
\title{Quantiles and Probabilities of Failure}
\description{
The distribution of each output under that of the inputs, out to rare tails. Each result has an
interval that holds the emulator's uncertainty and the error of sampling.
}
\usage{
gp_propagate(model, inputs = NULL, threshold = NULL, probabilities = NULL,
             input_sample = NULL, output = NULL, ...)
\method{plot}{gp_propagation}(x, which = c("distribution", "tail"), output = 1L, ...)
}
\arguments{
\item{model}{A model from \code{\link{gp_fit}}.}
\item{inputs}{A list of \link[=gp_uniform]{distributions}, named by input. The other inputs are
  uniform over their range or levels in the runs, unless the fit was given their distributions.}
\item{threshold}{The value of the output whose tail is wanted.}
\item{probabilities}{Those of the quantiles: by default 0.05, 0.5 and 0.95.}
\item{input_sample}{A table of draws of the inputs, in place of distributions.}
\item{output}{The names or numbers of the outputs that are wanted, or of the one to draw.}
\item{x}{The result of \code{gp_propagate}.}
\item{which}{The histogram and the distribution function, or the tail on a log axis.}
\item{\dots}{Options such as \code{correlation} and \code{level} (see \code{\link{gp_options}}), or
  graphical parameters. A matrix of correlations with column names may leave inputs out.}
}
\value{
A list that prints as a table. It has \code{output_mean}, \code{output_sd}, \code{quantiles} and
\code{histogram}, and with a threshold the probabilities \code{below} and \code{above} it. Each has
ends such as \code{above_lower} and \code{above_upper}, and with several outputs a column for each.
\code{settled} is 1 if the probability needs no more runs, and \code{distributions} and
\code{dependence} say what was assumed.
}
\seealso{\code{\link{gp_suggest}}, with \code{goal = "probability"}}
\examples{
laws <- list(strength = gp_weibull(12, 10), load = gp_gumbel(3, 0.4))
runs <- transform(gp_design(15, laws, seed = 1), margin = strength - load)
risk <- gp_propagate(gp_fit(margin ~ ., runs), laws, threshold = 0)
risk
plot(risk, "tail")
}
