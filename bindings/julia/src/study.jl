# The simulator loop: lay out runs, choose the next ones, and add their results.

"The `points` of a report as `NamedTuple`s, which a simulator can be mapped over."
function named_points(report::Report, types::Vector{DataType})::Vector{<:NamedTuple}
    cells = decoded(report.points, levels_by_input(report), types)
    point = NamedTuple{Tuple(Symbol.(report.input_names)),Tuple{eltype.(cells)...}}
    return point[point(Tuple(Any[column[i] for column in cells])) for i in axes(report.points, 1)]
end

"""
    design(count, inputs; options...) -> Vector{<:NamedTuple}

Lay out `count` runs as an optimised Latin hypercube. `inputs` has a distribution for each input, as
in [`sensitivity`](@ref), or is a number of inputs that go from 0 to 1. Another `seed` gives other runs.

```julia
points = design(30, (width = (1, 2), load = (:log_uniform, 1, 100), alloy = [:steel, :brass]))
model = GPEmu.fit(points, map(simulator, points))
```
"""
function design(count::Integer, @nospecialize(inputs); options...)::Vector{<:NamedTuple}
    laws = inputs isa Integer ? Pair{Any,Any}[] : keyed_lists(inputs, "inputs")
    width = inputs isa Integer ? checked_count(inputs) : length(laws)
    given, types = laid_out(keywords(options), Symbol[Symbol(key) for (key, _) in laws], Symbol[]), DataType[]
    any(law -> first(law) isa Name, laws) && push!(given, :input_names => string.(first.(laws)))
    all(((k, (key, _)),) -> key isa Name || key == k, enumerate(laws)) ||
        refuse(:option, "give every input of a design by name, or all of them in order")
    report = reported(Report{:design}, given) do options, out
        for (k, (key, law)) in enumerate(laws)
            values = first(last(spelled_out(law, Symbol(key))))
            levels = are_levels(values) ? unique!(String[string(value) for value in values]) : String[]
            isempty(levels) || set_levels!(options, k, levels)
            set_distribution!(options, k, Symbol(key), Symbol.(levels), law)
            push!(types, typeof(get(values, 1, 0.0)))
        end
        @ccall libgpemu.gp_design(
            checked_count(count)::Csize_t, width::Csize_t, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
    return named_points(report, types)
end

"Points with the model's own columns and level codes, which lets one call take two sets of them."
function conformed(model::Model, @nospecialize(x))::Matrix{Float64}
    table = input_table(model, x)
    size(table.values, 1) == 0 && return zeros(0, length(model.inputs))
    # The library names any missing column or unseen level.
    outside(model, x)
    order = model.inputs ⊆ table.names ? Int.(indexin(model.inputs, table.names)) : collect(eachindex(model.inputs))
    values = table.values[:, order]
    for (column, levels) in table.levels
        k = findfirst(==(column), order)
        values[:, k] = indexin(Symbol.(levels), model.levels[k])[Int.(values[:, k]).+1] .- 1
    end
    return values
end

"""
    suggest(model, count = 1; goal, inputs, candidates, pending, options...) -> Report

Choose the next runs. `goal` is `:accuracy`, `:minimum`, `:maximum`, or with a `threshold`, `:threshold`
or `:probability`, whose report also has that of [`propagate`](@ref) and says whether it is `settled`.
They come from the region `inputs`, as in [`sensitivity`](@ref), or from among `candidates`, and allow
for `pending` runs whose results are still to come.

The report has the `points` as `NamedTuple`s, the `mean` and `sd` there, and any `candidate_rows`.

A search for an optimum takes `output_bounds = (stress = (-Inf, 200),)`, and `goal = :pareto` takes
`directions = (mass = -1, life = 1)`. Its report has the `best_rows` so far and the `expected_gain`, and
[`textplot`](@ref) draws it. `input_constraints` has rows such as `(tip = 1, root = -1, high = 0)`, or of
a coefficient for each input, then low and high.
"""
function suggest(model::Model, count::Integer = 1; inputs = (), candidates = nothing, pending = nothing,
                 input_sample = nothing, output = nothing, options...)::Report{:suggestion}
    given = laid_out(keywords(options), model.inputs, model.outputs)
    isnothing(input_sample) || push!(given, :input_sample => conformed(model, input_sample))
    isnothing(candidates) || push!(given, :candidates => conformed(model, candidates))
    isnothing(pending) || push!(given, :pending => conformed(model, pending))
    isnothing(output) || push!(given, :output => named(model.outputs, output, "output"))
    report = reported(Report{:suggestion}, given) do options, out
        set_distributions!(options, model, inputs)
        @ccall libgpemu.gp_suggest(
            model::Ptr{Cvoid}, checked_count(count)::Csize_t, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
    return replaced(report, :points, named_points(report, model.level_types))
end

"""
    update(model, x, y; options...) -> Model
    update(model, data; options...) -> Model

A new model with more runs; the old one stays valid. `data` has the inputs and the outputs as named
columns. `refit = false` keeps the hyperparameters, which is much quicker.
"""
function update(model::Model{N}, @nospecialize(x), @nospecialize(y); options...)::Model{N} where {N}
    points, results = input_table(model, x), output_table(y, model.outputs)
    return with_options(laid_out(keywords(options), model.inputs, model.outputs), points, results) do options
        adopt(model.level_types; is_new = true) do out
            @ccall libgpemu.gp_update(model::Ptr{Cvoid}, points.values::CMatrix, results.values::CMatrix,
                                      options::Options, out::Ref{Ptr{Cvoid}})::Int32
        end
    end
end

update(model::Model, data; options...) = update(model, split_outputs(data, model.outputs)...; options...)
