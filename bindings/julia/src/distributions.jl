# The keywords `inputs` and `groups`, which name inputs where the library numbers them.

const COMMA_HINT = "; a NamedTuple of one entry needs a comma, as in (a = value,)"

"The pairs of a `NamedTuple`, a `Dict` or a list of pairs. Any other list is keyed by position."
function keyed(@nospecialize(items), keyword::String)::Vector{Pair{Any,Any}}
    isnothing(items) && return []
    items isa Pair && return [items]
    items isa NamedTuple && return Pair{Any,Any}[key => items[key] for key in keys(items)]
    items isa AbstractDict && return sort!(collect(Pair{Any,Any}, items); by = string ∘ first)
    items isa Union{Tuple,AbstractVector} ||
        refuse(:option, "$keyword must be a NamedTuple, a Dict or a vector, not a $(typeof(items))", COMMA_HINT)
    return Pair{Any,Any}[item isa Pair ? item : k => item for (k, item) in enumerate(items)]
end

"`keyed`, where each value is itself a list. `(a = (0, 1))` is only `(0, 1)`, and must not fix two inputs."
function keyed_lists(@nospecialize(items), keyword::String)::Vector{Pair{Any,Any}}
    items isa Union{Tuple,AbstractVector} && !isempty(items) && all(item -> item isa Cell, items) &&
        refuse(:option, "$keyword is $(repr(items; context = :limit => true)), which lacks names", COMMA_HINT)
    return keyed(items, keyword)
end

listed(@nospecialize(items))::Vector{Any} = items isa Union{Tuple,AbstractArray} ? vec(collect(Any, items)) : Any[items]

"The names of one or several `keys`, each a name or a number."
named(names::Vector{Symbol}, @nospecialize(keys), what::String)::Vector{Symbol} =
    Symbol[names[place(names, key, what)] for key in listed(keys)]

are_levels(values::AbstractVector)::Bool = all(value -> value isa Union{Level,Bool}, values)

"A distribution as its kind and its arguments, each of which is a list."
function spelled_out(@nospecialize(law), input::Symbol)::Tuple{String,Vector{Vector{Any}}}
    law = unwrapped(law)
    law isa Cell && return "fixed", [listed(law)]
    law isa Tuple{Real,Real} && return "uniform", [listed(law)]
    # A tuple of nothing but names is taken for a slip, unless it fixes a level.
    law isa Tuple{Name,Any,Vararg} && (String(law[1]) == "fixed" || !(law isa Tuple{Vararg{Level}})) &&
        return String(law[1]), [listed(item) for item in law[2:end]]
    law isa AbstractUnitRange{<:Integer} && !isempty(law) && return "integer", [Any[first(law), last(law)]]
    law isa AbstractVector && are_levels(law) && return "sample", [listed(law)]
    # [0, 1] could be a range or two values.
    refuse(:option, "the distribution of '$input' is $(repr(law; context = :limit => true)); write (low, high), " *
                    "(:sample, values), (kind, parameters...), one value, or a vector of the names of levels")
end

level_code(cell, input::Symbol, levels::Vector{Symbol})::Int =
    place(levels, level_name(cell, levels), "level of '$input' named") - 1

function set_distribution!(options::Options, k::Int, input::Symbol, levels::Vector{Symbol}, @nospecialize(law))
    kind, arguments = spelled_out(law, input)
    isempty(levels) || (arguments[1] = [level_code(cell, input, levels) for cell in arguments[1]])
    parameters = reduce(vcat, arguments)
    all(value -> value isa Real, parameters) ||
        refuse(:option, "the parameters of the $kind distribution of '$input' must be numbers")
    reals = collect(Float64, parameters)
    check(@ccall libgpemu.gp_options_set_distribution(
        options::Options, (k - 1)::Csize_t, kind::Cstring, reals::Ptr{Cdouble}, length(reals)::Csize_t)::Int32)
end

function set_distributions!(options::Options, model::Union{Model,NamedTuple}, @nospecialize(inputs))::Nothing
    for (key, law) in keyed_lists(inputs, "inputs")
        k = place(model.inputs, key, "input")
        set_distribution!(options, k, model.inputs[k], model.levels[k], law)
    end
end

function set_groups!(options::Options, model::Model, @nospecialize(groups))::Nothing
    for (name, members) in keyed_lists(groups, "groups")
        places = Csize_t[place(model.inputs, member, "input") - 1 for member in listed(members)]
        check(@ccall libgpemu.gp_options_add_group(
            options::Options, string(name)::Cstring, places::Ptr{Csize_t}, length(places)::Csize_t)::Int32)
    end
end
