# How good a model is, and what it says about its inputs.

"The report that `produce(options, out)` makes, with its warnings logged."
function reported(produce::Function, ::Type{R}, given::Keywords, tables::Table...)::R where {R<:Report}
    return warned(with_options(options -> R(out -> produce(options, out)), given, tables...))
end

"""
    leave_one_out(model; options...) -> Report

Predict each run from the runs at the other points. The report has `observed`, `mean`, `sd` and
`standardized_error` for each run, and `rmse`, `q2`, `coverage` and `worst_runs`.
"""
leave_one_out(model::Model; options...)::Report{:validation} =
    reported(Report{:validation}, keywords(options)) do options, out
        @ccall libgpemu.gp_leave_one_out(model::Ptr{Cvoid}, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end

"""
    cross_validate(model; folds, options...) -> Report

Predict each fold of the runs from a fresh fit to the others, keeping repeats and sweeps together. The
report is that of [`leave_one_out`](@ref), with the `fold` of each run and what was `kept_together`.
"""
cross_validate(model::Model; options...)::Report{:validation} =
    reported(Report{:validation}, keywords(options)) do options, out
        @ccall libgpemu.gp_cross_validate(model::Ptr{Cvoid}, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end

"""
    validate(model, x, y; options...) -> Report
    validate(model, data; options...) -> Report

Predict runs that were held out, and report as [`leave_one_out`](@ref) does. `data` has the inputs and
the outputs as named columns.
"""
function validate(model::Model, @nospecialize(x), @nospecialize(y); options...)::Report{:validation}
    points, observed = input_table(model, x), output_table(y, model.outputs)
    return reported(Report{:validation}, keywords(options), points, observed) do options, out
        @ccall libgpemu.gp_validate(model::Ptr{Cvoid}, points.values::CMatrix, observed.values::CMatrix,
                                    options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
end

validate(model::Model, data; options...) = validate(model, split_outputs(data, model.outputs)...; options...)

"""
    GPEmu.likelihood(model; options...) -> Report

`minus_two_log_likelihood`, worked out afresh, and its `likelihood_gradient` in the log length scales.
"""
likelihood(model::Model; options...)::Report{:likelihood} =
    reported(Report{:likelihood}, keywords(options)) do options, out
        @ccall libgpemu.gp_likelihood(model::Ptr{Cvoid}, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end

"""
    sensitivity(model; inputs, groups, options...) -> Report

Share each output's variance among the inputs, which are independent unless there is a matrix of
`correlation`. The report has the Sobol indices `main` and
`total`, and prints as a ranked table. `second_order`, `shapley` and `intervals` add more if `true`.

`inputs` gives distributions by name or number; the rest keep the model's own. Each is `(low, high)`,
`(kind, parameters...)`, whole numbers such as `1:4`, one fixed value, or a vector of equally likely levels.
`groups` names sets of inputs that get indices of their own.

```julia
s = sensitivity(model; intervals = true, groups = (shape = [:width, :depth],),
                inputs = (width = (1, 2), load = (:normal, 50, 5), alloy = (:weighted, [:a, :b], [3, 1])))
s.total[:load]
```
"""
sensitivity(model::Model; inputs = (), groups = (), options...)::Report{:sensitivity} =
    reported(Report{:sensitivity}, keywords(options)) do options, out
        set_distributions!(options, model, inputs)
        set_groups!(options, model, groups)
        @ccall libgpemu.gp_sensitivity(model::Ptr{Cvoid}, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end

"""
    effects(model; inputs, pair, options...) -> Report

Average each output over all inputs but one, with `inputs` as in [`sensitivity`](@ref). The report
prints as curves, and has a row for each of their points in `input`, `x`, `level`, `effect`,
`effect_lower` and `effect_upper`.

`pair = (:a, :b)` adds the average over all inputs but those two: `surface[i, j]`, with a third index
if there are several outputs, is its value at `surface_x[i]` and `surface_y[j]`.
"""
function effects(model::Model; inputs = (), pair = nothing, options...)::Report{:effects}
    given = keywords(options)
    isnothing(pair) || push!(given, :pair => named(model.inputs, pair, "input"))
    report = reported(Report{:effects}, given) do options, out
        set_distributions!(options, model, inputs)
        @ccall libgpemu.gp_effects(model::Ptr{Cvoid}, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
    isnothing(pair) && return report
    shape = (length(report.surface_x), length(report.surface_y), length(model.outputs))
    return replaced(report, :surface, trimmed(reshape(collect(report.surface), shape), false))
end
