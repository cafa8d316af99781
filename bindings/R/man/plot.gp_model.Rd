\name{plot.gp_model}
\alias{plot.gp_model}
\title{Plot a Model}
\description{
Draws the leave-one-out diagnostics, the prediction with its band along one input, or a contour
over two. The runs are marked when the plot has all of the model's inputs; otherwise a note says
where the others are held.
}
\usage{\method{plot}{gp_model}(x, along = NULL, at = list(), output = NULL, level = NULL,
  noise_only = FALSE, which = c("slice", "curve"), ...)}
\arguments{
\item{x}{A model from \code{\link{gp_fit}}.}
\item{along}{The names or numbers of one or two inputs, or \code{NULL} for the diagnostics.}
\item{at}{Values of the other inputs, by name. The rest are at the middle of their range, or at
  their commonest level.}
\item{output}{The name or number of the output to draw. By default it is the first, or for the
  diagnostics of a curve, all of them.}
\item{which}{\code{"curve"} draws all the outputs \code{at} one point, with their band.}
\item{level}{The probability inside the band, if not that of \code{predict}.}
\item{noise_only}{Whether a slice shows the sd of the noise in place of the mean.}
\item{\dots}{Graphical parameters. \code{xlim}, and \code{ylim} for a contour, may reach beyond the runs.}
}
\value{\code{x}, invisibly.}
\examples{
runs <- read.csv(system.file("extdata", "jet_engine.csv", package = "gpemu"))
model <- gp_fit(temperature ~ ., runs)
plot(model)
plot(model, "r_axis", at = list(x_axis = 0.06))
plot(model, c("x_axis", "r_axis"))
}
\keyword{hplot}
