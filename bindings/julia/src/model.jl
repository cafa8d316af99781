# The model as a Julia value: its lifetime, description and file.

"""
    Model{N}

A fitted emulator of `N` outputs, from [`GPEmu.fit`](@ref) or [`GPEmu.load`](@ref). It never changes,
so threads may share it. It survives `serialize` and `Distributed`, and is freed with its last reference.

    model(point)
    model(a, b, ...)
    model(points; options...)

The predicted mean. At one point (a vector, tuple or `NamedTuple`, or an argument for each input)
it is a `Float64`, or a tuple of `N` of them, and nothing is allocated. At the rows of a matrix or
table it is an array, as from [`predict`](@ref) but without the cost of the sd.
"""
mutable struct Model{N}
    handle::Ptr{Cvoid}
    const inputs::Vector{Symbol}
    const outputs::Vector{Symbol}
    "The levels of each input; empty if it is numeric."
    const levels::Vector{Vector{Symbol}}
    "The type in which the user gave each input's levels, and gets them back. The file does not hold it."
    const level_types::Vector{DataType}
    "Never touched, so it takes no memory, but it tells the collector what freeing the model gains."
    const ballast::Vector{UInt8}
end

Base.cconvert(::Type{Ptr{Cvoid}}, model::Model) = model
Base.unsafe_convert(::Type{Ptr{Cvoid}}, model::Model) = model.handle

"Ctrl-C in a script runs every finalizer at once, while the library's threads may still use a model."
const EXITING = Ref(false)
const MOST_BALLAST = 2^28

function free(model::Model)::Nothing
    EXITING[] && return nothing
    handle, model.handle = model.handle, C_NULL
    @ccall libgpemu.gp_free(handle::Ptr{Cvoid})::Cvoid
end

function levels_by_input(about::Report)::Vector{Vector{Symbol}}
    counts, levels = Int.(about.level_counts), Symbol.(about.levels)
    return [levels[last-count+1:last] for (count, last) in zip(counts, cumsum(counts))]
end

"The model that `produce` makes, given a place for it. One that `is_new` logs the warnings of its fit."
function adopt(produce::Function, level_types::Union{Vector{DataType},Nothing} = nothing; is_new::Bool = false)::Model
    handle = created(produce)
    about = description(handle)
    inputs, outputs = Symbol.(about.input_names), Symbol.(about.output_names)
    # A quarter of the size of the factorisations: their full size makes a loop of updates spend
    # more time collecting than working.
    ballast = Vector{UInt8}(undef, min(2 * length(about.variance) * about.site_count^2, MOST_BALLAST))
    types = @something level_types fill(String, length(inputs))
    model = finalizer(free, Model{length(outputs)}(handle, inputs, outputs, levels_by_input(about), types, ballast))
    is_new && warned(about)
    return model
end

description(model::Union{Model,Ptr{Cvoid}}) =
    Report{:describe}(out -> @ccall libgpemu.gp_describe(model::Ptr{Cvoid}, out::Ref{Ptr{Cvoid}})::Int32)

"""
    GPEmu.describe(model) -> Report

What was fitted: a `summary` in words, the fit's `warnings`, `length_scales`, `theta` (for a Gaussian
kernel), `trend_coefficients`, `variance`, `noise_sd`, `minus_two_log_likelihood` and more.
"""
describe(model::Model)::Report{:describe} = description(model)

"""
    GPEmu.save(path, model)

Write a file that gpemu loads in any language. A failure leaves an old file whole.
`write(io, model)` writes the same bytes to a stream.
"""
save(path::AbstractString, model::Model)::Nothing =
    check(@ccall libgpemu.gp_save(model::Ptr{Cvoid}, path::Cstring)::Int32)

"""
    GPEmu.load(path) -> Model
    GPEmu.load(io) -> Model

Read a model that any language saved, from a file or from the rest of a stream.
"""
load(path::AbstractString)::Model =
    adopt(out -> @ccall libgpemu.gp_load(path::Cstring, out::Ref{Ptr{Cvoid}})::Int32)
load(io::IO)::Model = from_bytes(read(io))

from_bytes(bytes::Vector{UInt8}, level_types = nothing)::Model = adopt(level_types) do out
    @ccall libgpemu.gp_from_bytes(bytes::Ptr{UInt8}, length(bytes)::Csize_t, out::Ref{Ptr{Cvoid}})::Int32
end

function to_bytes(model::Model)::Vector{UInt8}
    bytes, size = Ref{Ptr{UInt8}}(), Ref{Csize_t}()
    check(@ccall libgpemu.gp_to_bytes(model::Ptr{Cvoid}, bytes::Ref{Ptr{UInt8}}, size::Ref{Csize_t})::Int32)
    try
        return copy(unsafe_wrap(Vector{UInt8}, bytes[], size[]))
    finally
        @ccall libgpemu.gp_bytes_free(bytes[]::Ptr{UInt8}, size[]::Csize_t)::Cvoid
    end
end

Base.write(io::IO, model::Model) = write(io, to_bytes(model))

function Serialization.serialize(stream::Serialization.AbstractSerializer, model::Model)
    Serialization.serialize_type(stream, typeof(model))
    Serialization.serialize(stream, (to_bytes(model), model.level_types))
end

Serialization.deserialize(stream::Serialization.AbstractSerializer, ::Type{<:Model}) =
    from_bytes(Serialization.deserialize(stream)...)

# A copy of the handle would dangle once the original is freed, and a model never changes.
Base.deepcopy_internal(model::Model, ::IdDict) = model

Base.broadcastable(model::Model) = Ref(model)
