# Plots in the terminal. The library works out what each one shows.

"The figure that `produce(options, out)` makes, as text."
plotted(produce::Function, @nospecialize(given))::TextPlot =
    TextPlot(with_options(options -> Report{:figure}(out -> produce(options, out)), keywords(given)))

"""
    textplot(model, input = 1; output = 1, at = (;), level = 0.95, options...)
    textplot(model, input, other; output = 1, at = (;), options...)

Plot the prediction with its band against one input, or its contours against two. Inputs and the
`output` are given by name or number. Other inputs are held `at` the given values, or else at the middle
of their range or their commonest level. If no input is held, the runs are marked `o`. With
`plot = :curve` it is the prediction of all the outputs `at` one point.
"""
function textplot(model::Model, input::Union{Name,Integer} = 1, other::Union{Name,Integer,Nothing} = nothing;
                  output::Union{Name,Integer} = 1, at = (;), options...)::TextPlot
    held = fill(NaN, length(model.inputs))
    for (key, value) in keyed(at, "at")
        k = place(model.inputs, key, "input")
        is_number = value isa Real && isempty(model.levels[k])
        held[k] = is_number ? value : level_code(value, model.inputs[k], model.levels[k])
    end
    along = named(model.inputs, filter(!isnothing, (input, other)), "input")
    return plotted((; along, at = held, output = named(model.outputs, output, "output"), options...)) do options, out
        @ccall libgpemu.gp_plot_slice(model::Ptr{Cvoid}, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
end

"""
    textplot(report; output, options...)

Plot the result of a validation, such as [`cross_validate`](@ref), as runs and errors against their
predictions; that of [`sensitivity`](@ref) as bars, or with `plot = :groups` or `:interactions`; and that
of [`effects`](@ref) as a curve for each input, or as the contours of its pair if it has one.
For a curve, the default is whole runs or the indices along the outputs, unless an `output` is named.
"""
function textplot(report::Report; output::Union{Name,Integer,Nothing} = nothing, options...)::TextPlot
    chosen = isnothing(output) ? (;) : (; output = named(Symbol.(report.output_names), output, "output"))
    kept = [name => value isa Vector{String} ? pointer.(value) : reshape(collect(Float64, value), :, 1)
            for (name, value) in entries(report) if eltype(value) <: Union{Real,String}]
    all = [CEntry(Base.unsafe_convert(Cstring, name), value) for (name, value) in kept]
    return GC.@preserve report kept plotted((; chosen..., options...)) do options, out
        @ccall libgpemu.gp_plot_entries(
            all::Ptr{CEntry}, length(all)::Csize_t, options::Options, out::Ref{Ptr{Cvoid}})::Int32
    end
end

CEntry(name::Cstring, values::Matrix) = CEntry(name, 1, Base.unsafe_convert(CMatrix, values), C_NULL, C_NULL, C_NULL, 0)
CEntry(name::Cstring, strings::Vector) =
    CEntry(name, 0, CMatrix(C_NULL, 0, 0, 0, 0), C_NULL, C_NULL, pointer(strings), length(strings))

function Base.show(io::IO, ::PLAIN, report::Report{:effects})
    length(report.output_names) > FEW_OUTPUTS && return print(io, rstrip(only(report.table)))
    join(io, (textplot(report; output) for output in eachindex(report.output_names)), "\n\n")
end
