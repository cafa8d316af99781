# Options whose values are labelled by inputs or outputs, laid out as the library takes them.

const Labels = Union{NamedTuple,AbstractDict}

laid_out(given::Keywords, inputs::Vector{Symbol}, outputs::Vector{Symbol})::Keywords =
    Pair{Symbol,Any}[name => laid_out(name, value, inputs, outputs) for (name, value) in given]

function laid_out(name::Symbol, @nospecialize(value), inputs::Vector{Symbol}, outputs::Vector{Symbol})
    isnothing(value) && return nothing
    name == :gradients && return gradient_matrix(value, inputs, outputs)
    name == :input_constraints && return constraint_rows(value, inputs)
    value isa Pair && (value = (value,))
    value = gathered(value)
    if name in (:directions, :output_bounds) && value isa Labels
        return filled_out(value, outputs, fill(name == :directions ? 0 : (-Inf, Inf), length(outputs)), "output")
    end
    order(labels) = get(filter(names -> !isempty(names) && issetequal(names, labels), [inputs, outputs]), 1, :)
    value isa Labelled && return value[map(order, value.labels)...]
    value isa Labels || return value
    labels, values = columns(value)
    order(labels) isa Colon &&
        refuse(:option, "$name has values for $(join(labels, ", ")), but must name every input or every output")
    return values[indexin(order(labels), labels)]
end

"A value for each of `names`, from those that are `given` by name or number and the `defaults` of the rest."
function filled_out(@nospecialize(given), names::Vector{Symbol}, defaults::Vector, what::String)::Vector{Any}
    values = collect(Any, defaults)
    foreach(((key, value),) -> values[place(names, key, what)] = value, keyed(given, what))
    return values
end

"Rows such as `(a = 1, b = -1, high = 0)`, in which the other inputs have no part."
function constraint_rows(@nospecialize(given), inputs::Vector{Symbol})
    rows = given isa Labels ? [given] : given
    rows isa Union{Tuple,AbstractVector} && any(row -> row isa Labels, rows) || return given
    names, defaults = [inputs; :low; :high], [zeros(length(inputs)); -Inf; Inf]
    return Any[row isa Labels ? filled_out(row, names, defaults, "input") : collect(row) for row in rows]
end

"Runs × inputs, with the outputs side by side. An input with no column is unknown."
function gradient_matrix(@nospecialize(given), inputs::Vector{Symbol}, outputs::Vector{Symbol})::Matrix{Float64}
    given isa AbstractArray{<:Any,3} && (given = reshape(given, size(given, 1), :))
    names, cells = columns(given)
    if !isempty(names) && issetequal(names, outputs)
        return reduce(hcat, [gradient_matrix(cell, inputs, Symbol[]) for cell in cells[indexin(outputs, names)]])
    elseif !isdisjoint(names, inputs)
        known = [name => cell for (name, cell) in zip(names, cells) if name in inputs || !(inputs ⊆ names)]
        given = (; zip(inputs, filled_out(known, inputs, fill(NaN, length(inputs)), "input"))...)
    end
    table = Table(given, "gradients")
    isempty(table.levels) || refuse(:option, "gradients must be numbers")
    return table.values
end
