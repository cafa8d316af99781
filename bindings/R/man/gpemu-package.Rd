\name{gpemu-package}
\alias{gpemu-package}
\alias{gpemu}
\docType{package}
\title{Gaussian-Process Emulators of Expensive Simulators}
\description{
Lay out runs with \code{\link{gp_design}}, fit them with \code{\link{gp_fit}}, check the fit with
\code{\link{gp_cross_validate}}, and then \code{\link[=predict.gp_model]{predict}}, rank the inputs
with \code{\link{gp_sensitivity}}, or ask \code{\link{gp_suggest}} where to run next.
}
\section{Conditions}{
Errors have the class \code{gpemu_error}, and one that gives their kind, such as
\code{gpemu_input_error}, \code{gpemu_option_error} or \code{gpemu_too_large_error}. Warnings have the
class \code{gpemu_warning}. Rows and columns are counted from 1, whatever their names.
}
\section{Long calls}{
A call can be interrupted. After a second it shows its progress, if
\code{getOption("gpemu.progress")} is \code{TRUE}, which it is in an interactive session.
Calls use all the cores, unless they are given the option \code{threads}.
}
\keyword{package}
