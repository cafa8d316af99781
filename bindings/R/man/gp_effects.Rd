\name{gp_effects}
\alias{gp_effects}
\alias{plot.gp_effects}
\title{Effect Curves}
\description{
The mean output as one input, or a pair, is held at each value of a grid while the others vary.
}
\usage{
gp_effects(model, inputs = NULL, pair = NULL, ...)
\method{plot}{gp_effects}(x, inputs = NULL, output = 1L, ...)
}
\arguments{
\item{model}{A model from \code{\link{gp_fit}}.}
\item{inputs}{For \code{gp_effects}, distributions as in \code{\link{gp_sensitivity}}. For \code{plot},
  the inputs to draw: by default the pair's surface, or else up to 12 curves that move the most.}
\item{pair}{The names or numbers of two inputs whose joint effect is wanted.}
\item{x}{The result of \code{gp_effects}.}
\item{output}{The name or number of the output to draw.}
\item{\dots}{Options such as \code{grid} and \code{level} (see \code{\link{gp_options}}), or graphical
  parameters.}
}
\value{
A data frame of \code{output}, \code{input}, the input's value \code{x} or its \code{level}, the
\code{effect}, and a 90\% band from \code{lower} to \code{upper}. It prints as the range of each curve,
with the \code{"distributions"} that are an attribute. With \code{pair}, its attribute
\code{"surface"} is a list of the grids \code{x} and \code{y} and the effect \code{z}.
}
\examples{
model <- gp_fit(y ~ ., transform(gp_design(15, 3, seed = 1), y = sin(5 * x1) + x2 * x3))
plot(gp_effects(model))
plot(gp_effects(model, pair = c("x2", "x3")))
}
