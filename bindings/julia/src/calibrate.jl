# Calibration to measurements.

"A table of settings, with its levels coded as the model's are. `names` are its columns, if it has none."
function settings(model::Model, @nospecialize(x), names::Vector{Symbol})::Matrix{Float64}
    inputs = [place(model.inputs, name, "input") for name in names]
    table = Table(oriented(x, names), "x", names, model.levels[inputs])
    order = isempty(table.names) ? axes(table.values, 2) : [place(table.names, name, "column") for name in names]
    values = Matrix(table.values)
    for (column, levels) in table.levels
        k = inputs[something(findfirst(==(column), order))]
        codes = [level_code(level, model.inputs[k], model.levels[k]) for level in levels]
        values[:, column] = [isnan(code) ? code : codes[Int(code)+1] for code in values[:, column]]
    end
    return values[:, order]
end

"""
    calibrate(model, x, y; inputs, measurement_sd, discrepancy, points, options...) -> Report
    calibrate(model, data; options...) -> Report

Infer the inputs that explain the measurements `y`, with `missing` or `NaN` for gaps. `x` has a named
column for each input that was set, and `inputs` gives the others' priors, as in [`sensitivity`](@ref).
`data` has both as named columns, or is `y` alone.
`output_grid` gives the times of the columns of `y`, if they are not the model's.

The report has `draws`, `posterior_mean` with `posterior_lower` and `posterior_upper`, `not_ruled_out`, and
the real system's `prediction` at the settings `points`. Its `input_sample` suits [`propagate`](@ref) and
[`suggest`](@ref). `textplot` draws the pairs, or with `plot = :fit` the fit to the measurements.
"""
function calibrate(model::Model, @nospecialize(x), @nospecialize(y); inputs = (), points = nothing,
                   options...)::Report{:calibration}
    names = isnothing(x) ? Symbol[] : first(columns(x))
    isnothing(x) || !isempty(names) || refuse(:input, "name the columns of x, which are the inputs that were set")
    set, measured = isnothing(x) ? zeros(0, 0) : settings(model, x, names), output_table(y)
    given = laid_out(keywords(options), Symbol[], isempty(measured.names) ? model.outputs : measured.names)
    isempty(names) || push!(given, :input_names => names)
    isempty(measured.names) || push!(given, :output_names => measured.names)
    isnothing(points) || push!(given, :points => settings(model, points, names))
    report = reported(Report{:calibration}, given) do options, out
        set_distributions!(options, model, inputs)
        @ccall libgpemu.gp_calibrate(model::Ptr{Cvoid}, set::CMatrix, measured.values::CMatrix,
                                     options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
    sample = decoded(collect(report.input_sample), model.levels, model.level_types)
    return replaced(report, :input_sample, NamedTuple{Tuple(model.inputs)}(Tuple(sample)))
end

function calibrate(model::Model, @nospecialize(data); options...)::Report{:calibration}
    names, cells = columns(data)
    isdisjoint(names, model.outputs) && return calibrate(model, nothing, data; options...)
    part(wanted) = isdisjoint(names, wanted) ? nothing : (; (n => c for (n, c) in zip(names, cells) if n in wanted)...)
    return calibrate(model, part(model.inputs), part(model.outputs); options...)
end
