\name{gp_uniform}
\alias{gp_uniform}
\alias{gp_normal}
\alias{gp_truncated_normal}
\alias{gp_log_normal}
\alias{gp_log_uniform}
\alias{gp_triangular}
\alias{gp_beta}
\alias{gp_gumbel}
\alias{gp_weibull}
\alias{gp_gamma}
\alias{gp_exponential}
\alias{gp_integer}
\alias{gp_fixed}
\alias{gp_values}
\title{Distributions of Inputs}
\description{
For the \code{inputs} of \code{\link{gp_sensitivity}}, \code{\link{gp_effects}}, \code{\link{gp_design}},
\code{\link{gp_propagate}} and \code{\link{gp_suggest}}. There, two numbers also stand for a uniform range, one for a fixed
value, and a vector of levels for an equal choice among them.
}
\usage{
gp_uniform(low, high)
gp_normal(mean, sd)
gp_truncated_normal(mean, sd, low = -Inf, high = Inf)
gp_log_normal(meanlog, sdlog)
gp_log_uniform(low, high)
gp_triangular(low, mode, high)
gp_beta(shape1, shape2, low = 0, high = 1)
gp_gumbel(location, scale)
gp_weibull(shape, scale)
gp_gamma(shape, scale)
gp_exponential(rate)
gp_integer(low, high)
gp_fixed(value)
gp_values(values, weights = NULL)
}
\arguments{
\item{low, high}{The ends of the range.}
\item{mean, sd}{Those of the normal distribution, before any truncation.}
\item{meanlog, sdlog}{The mean and sd of the logarithm.}
\item{mode}{The likeliest value.}
\item{shape1, shape2}{As in \code{\link[stats]{dbeta}}.}
\item{location, scale, shape, rate}{The usual parameters. The Gumbel distribution is that of maxima.
  \code{gp_gamma} takes the scale second, where \code{\link[stats]{dgamma}} takes the rate.}
\item{value, values}{Numbers, or levels of a categorical input.}
\item{weights}{A weight for each value, if they are not equally likely.}
}
\value{An object of class \code{gp_distribution}. Its parameters are checked when it is used.}
\examples{
gp_design(6, list(
  speed = c(10, 30), radius = gp_normal(0.1, 0.01), rate = gp_log_uniform(1e-3, 1),
  metal = gp_values(c("steel", "brass"), weights = c(2, 1))
))
}
