"""
    GPEmu.fit(x, y; options...) -> Model
    GPEmu.fit(data, output; options...) -> Model

Fit an emulator to the runs of a simulator.

`x` has a row for each run. It is a matrix, a vector of rows, a vector of values of one input, or named
columns: a `NamedTuple`, a `Dict`, or anything with `propertynames`. A column of strings, symbols or
`Bool`s is categorical. `y` is a vector, or takes the same forms with a column for each output. In the second
method, `output` names one or several columns of `data`, and the rest are the inputs.

With no options the model is chosen and calibrated automatically. [`GPEmu.options`](@ref) lists them.
One that has a value for each input or output may name them, as in `length_scales = (a = 1, b = 2)`.
`gradients` may have columns that are named by input, or the shape that [`predict_gradient`](@ref) gives.
`inputs` gives distributions as in [`sensitivity`](@ref), which the model keeps as the default of later calls.

```julia
model = GPEmu.fit(x, y; method = :ml, kernel = :matern52)
```
"""
function fit(x, y; options...)::Model
    @nospecialize
    names_outputs = y isa Name || (y isa Union{Tuple,AbstractVector} && !isempty(y) &&
                                   all(item -> item isa Name, y) && !isempty(first(columns(x))))
    names_outputs && ((x, y) = split_outputs(x, listed(y)))
    return fit_tables(Table(x, "x"; bools_are_levels = true), output_table(y), keywords(options))
end

function fit_tables(x::Table, y::Table, given::Keywords)::Model
    names = isempty(x.names) ? Symbol.(:x, axes(x.values, 2)) : x.names
    return with_options(laid_out(filter(!=(:inputs) ∘ first, given), names, y.names), x, y) do options
        levels = [Symbol.(get(Dict(x.levels), k, String[])) for k in eachindex(names)]
        set_distributions!(options, (; inputs = names, levels), get(Dict(given), :inputs, ()))
        adopt(x.types; is_new = true) do out
            @ccall libgpemu.gp_fit(x.values::CMatrix, y.values::CMatrix, options::Options, out::Ref{Ptr{Cvoid}})::Int32
        end
    end
end

"""
    GPEmu.runs(model) -> (; x, y)

The runs that a model was fitted to. Each of `x` and `y` is a `NamedTuple` of columns.
"""
function runs(model::Model)::NamedTuple
    report = run_report(model)
    return (x = (; zip(model.inputs, decoded(report.x, model.levels, model.level_types))...),
            y = (; zip(model.outputs, collect.(eachcol(by_output(report, :y))))...))
end

run_report(model::Model)::Report{:runs} =
    Report{:runs}(out -> @ccall libgpemu.gp_runs(model::Ptr{Cvoid}, out::Ref{Ptr{Cvoid}})::Int32)
