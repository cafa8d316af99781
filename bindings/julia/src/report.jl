# Results by name.

const Name = Union{Symbol,AbstractString}

"The place of `name` among `names`, each of which is a `what`. A number stands for itself."
function place(names::Vector{Symbol}, name::Union{Name,Integer}, what::String)::Int
    found = name isa Integer ? findfirst(==(name), eachindex(names)) : findfirst(==(Symbol(name)), names)
    isnothing(found) && refuse(:input, "there is no $what '$name'; there are: ", join(names, ", "))
    return found
end

"""
    Labelled <: AbstractArray{Float64}

An array of a [`Report`](@ref) that also takes names as indices: `sensitivity(model).total[:radius]`.
"""
struct Labelled{N} <: AbstractArray{Float64,N}
    values::Array{Float64,N}
    labels::NTuple{N,Vector{Symbol}}
end

Base.size(array::Labelled) = size(array.values)

function Base.getindex(array::Labelled{N}, indices::Vararg{Union{Int,Name,Colon,AbstractVector},N}) where {N}
    numbered(labels, index) = index isa Union{Name,AbstractVector{<:Name}} ? place.(Ref(labels), index, "label") : index
    return array.values[map(numbered, array.labels, indices)...]
end

"""
    Report

Results that are read as properties; `propertynames` lists them. An array has a column for each
output, or is a vector if there is one output. A single row, such as `rmse`, loses that axis too.
Arrays over inputs, outputs, pairs or groups take their names as indices.
"""
struct Report{Kind}
    entries::Vector{Pair{Symbol,Any}}
end

entries(report::Report) = getfield(report, :entries)

Base.propertynames(report::Report) = first.(entries(report))

Base.getproperty(report::Report, name::Symbol) =
    last(entries(report)[place(propertynames(report), name, "result")])

"An entry of a report with the axis of the outputs put back."
by_output(report::Report, name::Symbol)::Matrix =
    reshape(collect(getproperty(report, name)), :, length(report.output_names))

"Arrays of counts and row numbers, which serve as indices only if they are integers."
const WHOLE = (:run_count, :site_count, :parameter_count, :components, :worst_runs, :fold, :input, :pair,
               :candidate_rows, :fidelities, :fidelity_runs, :rows)

function shaped(name::Symbol, entry::CEntry, strings::Dict{Symbol,Vector{String}})
    values = copied(entry.array)
    rows, cols = map((entry.row_labels, entry.col_labels)) do labels
        labels == C_NULL ? :none : Symbol(unsafe_string(labels))
    end
    # A list even if it has one row. Those of several outputs are filled out with NaN.
    name in (:best_rows, :failed_rows, :penalty_rows) && return Int.(vec(values))
    name == :outlier_rows && return size(values, 2) == 1 ? Int.(vec(values)) : values
    kept = (size(values, 1) != 1 || rows != :none || cols == :input_names,
            size(values, 2) != 1 || cols == :input_names)
    any(kept) || return name in WHOLE ? Int(only(values)) : only(values)
    array = all(kept) ? values : vec(values)
    name in WHOLE && return Int.(array)
    labels = [Symbol.(get(strings, axis, String[])) for (axis, keep) in zip((rows, cols), kept) if keep]
    return all(isempty, labels) ? array : Labelled(array, Tuple(labels))
end

"Copy and free a `gp_report`."
function take_entries(report::Ptr{Cvoid})::Vector{Pair{Symbol,Any}}
    try
        found = map(1:@ccall libgpemu.gp_report_count(report::Ptr{Cvoid})::Csize_t) do index
            entry = Ref{CEntry}()
            check(@ccall libgpemu.gp_report_entry(
                report::Ptr{Cvoid}, (index - 1)::Csize_t, entry::Ref{CEntry})::Int32)
            Symbol(unsafe_string(entry[].name)) => entry[]
        end
        strings = Dict{Symbol,Vector{String}}(
            name => [unsafe_string(unsafe_load(entry.strings, i)) for i in 1:entry.string_count]
            for (name, entry) in found if entry.is_array == 0
        )
        return Pair{Symbol,Any}[
            Pair{Symbol,Any}(name, entry.is_array == 0 ? strings[name] : shaped(name, entry, strings))
            for (name, entry) in found
        ]
    finally
        @ccall libgpemu.gp_report_free(report::Ptr{Cvoid})::Cvoid
    end
end

"The report that `produce` makes, given a place for it."
Report{Kind}(produce::Function) where {Kind} = Report{Kind}(take_entries(created(produce)))

"Log a report's warnings, and return it."
function warned(report::Report)::Report
    for warning in report.warnings::Vector{String}
        @warn warning _file = nothing _line = nothing
    end
    return report
end

replaced(report::R, name::Symbol, value) where {R<:Report} =
    R(Pair{Symbol,Any}[first(entry) == name ? name => value : entry for entry in entries(report)])
