# The distribution of the outputs.

"""
    propagate(model; inputs, threshold, probabilities, correlation, input_sample, options...) -> Report

The distribution of each output, with `inputs` as in [`sensitivity`](@ref) and any matrix of
`correlation`, or with a table of draws as `input_sample`. The report has `output_mean`, `output_sd`,
`quantiles` and the probabilities `below` and `above` a `threshold`, each with ends such as `above_lower`
and `above_upper`. `textplot` draws the distribution, or with `plot = :tail` the tail.
"""
function propagate(model::Model; inputs = (), input_sample = nothing, output = nothing,
                   options...)::Report{:propagation}
    given = keywords(options)
    isnothing(input_sample) || push!(given, :input_sample => conformed(model, input_sample))
    isnothing(output) || push!(given, :output => named(model.outputs, output, "output"))
    return reported(Report{:propagation}, given) do options, out
        set_distributions!(options, model, inputs)
        @ccall libgpemu.gp_propagate(model::Ptr{Cvoid}, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
end
