\name{gp_describe}
\alias{gp_describe}
\alias{gp_runs}
\alias{gp_likelihood}
\alias{coef.gp_model}
\alias{logLik.gp_model}
\alias{nobs.gp_model}
\alias{fitted.gp_model}
\alias{residuals.gp_model}
\alias{sigma.gp_model}
\alias{summary.gp_model}
\title{What Was Fitted}
\description{The choices, hyperparameters and runs of a model, in the units of the data.}
\usage{
gp_describe(model)
gp_runs(model)
gp_likelihood(model, ...)
\method{summary}{gp_model}(object, ...)
\method{coef}{gp_model}(object, ...)
\method{logLik}{gp_model}(object, ...)
\method{nobs}{gp_model}(object, ...)
\method{fitted}{gp_model}(object, ...)
\method{residuals}{gp_model}(object, ...)
\method{sigma}{gp_model}(object, ...)
}
\arguments{
\item{model, object}{A model from \code{\link{gp_fit}}.}
\item{\dots}{Options for \code{gp_likelihood}, or for the \code{\link{gp_leave_one_out}} in
  \code{summary}. The other methods ignore them.}
}
\details{Where the model is an average of several, the hyperparameters are the heaviest one's.}
\value{
\item{gp_describe}{A list of all that the library reports, with a column for each output.}
\item{gp_runs}{A data frame of the inputs and outputs.}
\item{gp_likelihood}{\code{minus_two_log_likelihood}, worked out afresh, and its
  \code{likelihood_gradient} in the log length scales.}
\item{summary}{The model in words, with its coefficients (printed for up to five outputs), leave-one-out
  scores and warnings.}
\item{coef}{A list of \code{length_scales}, \code{trend_coefficients}, \code{variance}, \code{nugget}
  and \code{noise_sd}. The Gaussian kernel adds \code{theta}, which is 1 / (2 length^2).}
\item{logLik}{The log likelihood, summed over the outputs.}
\item{fitted, residuals}{The mean at each run, and the run less that mean. A model without noise
  passes through its runs, so judge it by \code{\link{gp_leave_one_out}}.}
\item{sigma}{The sd of the noise.}
}
\examples{
runs <- read.csv(system.file("extdata", "jet_engine.csv", package = "gpemu"))
model <- gp_fit(temperature ~ ., runs, method = "ml", kernel = "gaussian", noise = "none")
coef(model)$theta
AIC(model)
gp_likelihood(model)
gp_describe(model)$input_high
head(gp_runs(model))
}
