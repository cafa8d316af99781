# Data as users hold it, turned into a matrix with names and levels; and points on their way back.

const Level = Union{Name,AbstractChar,Enum}
const Cell = Union{Real,Level,Missing}
"One point, as opposed to a table of them."
const Point = Union{Cell,Tuple{Vararg{Cell}},NamedTuple{<:Any,<:Tuple{Vararg{Cell}}}}

const BOOL_LEVELS = (Symbol(false), Symbol(true))

"A vector that stands for one point."
struct Row
    cells::AbstractVector
end

"Runs or points as the library takes them."
struct Table
    values::AbstractMatrix{Float64}
    "Empty if the columns have none."
    names::Vector{Symbol}
    "Each categorical column, with the names of its codes 0, 1, ..."
    levels::Vector{Pair{Int,Vector{String}}}
    "The type of the first cell of each column."
    types::Vector{DataType}
    is_point::Bool
end

Table(x::Borrowable, is_point::Bool = false) = Table(x, [], [], fill(Float64, size(x, 2)), is_point)

"Whether values of a type are those of CategoricalArrays, on which the package does not depend."
is_category(type::Type)::Bool = type isa DataType && nameof(type) == :CategoricalValue

"A cell or a column, with each `CategoricalValue` as the name of its level."
unwrapped(@nospecialize(x)) = is_category(typeof(x)) ? string(x) : x
unwrapped(x::AbstractVector) = eltype(x) <: Cell ? x : Any[cell isa AbstractVector ? cell : unwrapped(cell) for cell in x]

"A lazy collection as a vector, and a list of pairs as named columns."
function gathered(@nospecialize(x))
    x isa Union{Base.Generator,Base.SkipMissing,Iterators.Zip,Iterators.ProductIterator} && (x = vec(collect(x)))
    x isa Report && refuse(:input, "a report is not a table: give one of its entries, such as `points`")
    is_pairs = x isa Union{Tuple,AbstractVector} && !isempty(x) && all(item -> item isa Pair, x)
    return is_pairs ? (; (Symbol(name) => column for (name, column) in x)...) : x
end

"The names, if any, and the columns of `x`. A column may be one cell, which then fills it."
function columns(@nospecialize(x))::Tuple{Vector{Symbol},Vector{Any}}
    x = gathered(x)
    x isa AbstractMatrix && return Symbol[], collect(Any, eachcol(x))
    x isa AbstractVector && return any(is_row, x) ? columns_of_rows(x) : (Symbol[], Any[x])
    x isa Tuple && return Symbol[], collect(Any, x)
    x isa Row && return Symbol[], collect(Any, x.cells)
    x isa Cell && return Symbol[], Any[x]
    if x isa AbstractDict
        # A Dict's own order is arbitrary.
        sorted = sort!(collect(keys(x)); by = string)
        return Symbol[Symbol(key) for key in sorted], Any[x[key] for key in sorted]
    end
    names = x isa AbstractArray ? Symbol[] : collect(Symbol, propertynames(x))
    isempty(names) && refuse(:input, "a $(typeof(x)) is not a matrix, a vector or a set of named columns")
    return names, Any[getproperty(x, name) for name in names]
end

const Indexed = Union{AbstractVector,Tuple,NamedTuple}

# A struct with one field, such as a Date, is a value and not a row.
is_row(x)::Bool =
    x isa Union{Indexed,AbstractDict} ||
    !(x isa Union{Cell,Number,Pair,AbstractArray} || is_category(typeof(x))) && length(propertynames(x)) > 1

function columns_of_rows(given::AbstractVector)::Tuple{Vector{Symbol},Vector{Any}}
    rows = map(row -> row isa Indexed || !is_row(row) ? row : (; zip(columns(row)...)...), given)
    model_row = first(Iterators.filter(is_row, rows))
    fits(row) = is_row(row) && (keys(row) == keys(model_row) || issetequal(keys(row), keys(model_row)))
    for (number, row) in enumerate(rows)
        fits(row) || refuse(:input, "row $number is $(repr(row)), which is unlike $(repr(model_row))")
    end
    names = model_row isa NamedTuple ? collect(keys(model_row)) : Symbol[]
    return names, Any[[row[key] for row in rows] for key in keys(model_row)]
end

"The name of the level that `cell` stands for: 2 is \"2\" or \"2.0\", never a code, and `true` is also R's \"TRUE\"."
function level_name(cell::Union{Real,Level}, known::Vector{Symbol})::String
    cell isa Real || return string(cell)
    matches(name) = cell == tryparse(Float64, name) || cell == tryparse(Bool, lowercase(name))
    found = findfirst(matches ∘ String, known)
    return isnothing(found) ? string(cell) : String(known[found])
end

is_absent(cell)::Bool = ismissing(cell) || isnothing(cell) || (cell isa AbstractFloat && isnan(cell))

"""
Write a column's numbers, or its level codes, to `out`, and return the names of the levels. `known`
are the model's levels for it. Absent values become NaN, for the library to report.
"""
function encode!(out::AbstractVector{Float64}, column::AbstractVector, known::Vector{Symbol}, place::String)
    present = Iterators.filter(!is_absent, column)
    is_numeric = isempty(known) && (isempty(present) || first(present) isa Real)
    allowed(cell) = is_numeric ? cell isa Real : cell isa Level || (cell isa Real && !isempty(known))
    for (row, cell) in enumerate(column)
        is_absent(cell) || allowed(cell) || refuse(:input,
            "row $row, $place is $(repr(cell)), but a column holds either real numbers or names of levels " *
            "(strings, symbols, characters or enums)")
    end
    if is_numeric
        copyto!(out, is_absent(cell) ? NaN : cell for cell in column)
        return String[]
    end
    names = Dict(cell => level_name(cell, known) for cell in unique(present))
    levels = sort!(unique(collect(String, values(names))))
    codes = Dict(cell => searchsortedfirst(levels, name) - 1.0 for (cell, name) in names)
    copyto!(out, get(codes, cell, NaN) for cell in column)
    return levels
end

function row_count(cells::Vector{Any}, place::Function)::Int
    for (k, column) in enumerate(cells)
        column isa Union{Cell,AbstractVector} || refuse(:input, place(k), " is a $(typeof(column)), not a vector")
    end
    vectors = findall(column -> column isa AbstractVector, cells)
    isempty(vectors) && return 1
    rows = length(cells[first(vectors)])
    for k in vectors
        count = length(cells[k])
        count == rows || refuse(:input, "$(place(k)) has $count rows, but $(place(first(vectors))) has $rows")
    end
    return rows
end

"""
The table called `what` that holds `x`. After the fit, `wanted` are the model's names for its columns
and `known` their levels. With `bools_are_levels`, a column of `Bool`s is categorical.
"""
function Table(@nospecialize(x), what::String, wanted = Symbol[], known = Vector{Symbol}[];
               bools_are_levels::Bool = false)::Table
    if all(isempty, known)
        x isa Row && x.cells isa Vector{Float64} && return Table(reshape(x.cells, 1, :), true)
        x isa Borrowable && return Table(x)
        x isa AbstractMatrix{<:Real} && return Table(copyto!(Matrix{Float64}(undef, size(x)), x))
        x isa Vector{Float64} && return Table(reshape(x, :, 1))
    end
    names, cells = columns(x)
    by_name = !isempty(wanted) && wanted ⊆ names
    (x isa AbstractDict || x isa AbstractVector{<:AbstractDict}) && !(wanted ⊆ names) &&
        refuse(:input, "$what has no column named '$(first(setdiff(wanted, names)))'")
    label(k) = isempty(names) ? "column $k of $what" : "column $k ('$(names[k])') of $what"
    # Columns that the model does not use may hold anything.
    by_name && (cells[names .∉ Ref(wanted)] .= 0.0)
    map!(unwrapped, cells, cells)
    rows = row_count(cells, label)
    values, levels = Matrix{Float64}(undef, rows, length(cells)), Pair{Int,Vector{String}}[]
    for (k, column) in enumerate(cells)
        input = by_name ? something(findfirst(==(names[k]), wanted), 0) : k
        filled = column isa Cell ? fill(column, rows) : column
        is_flag = bools_are_levels && all(cell -> cell isa Bool, filled)
        found = encode!(view(values, :, k), filled, is_flag ? [BOOL_LEVELS...] : get(known, input, Symbol[]), label(k))
        isempty(found) || push!(levels, k => found)
    end
    types = DataType[typeof(column isa Cell || rows == 0 ? column : first(column)) for column in cells]
    return Table(values, names, levels, types, !isempty(cells) && all(cell -> cell isa Cell, cells))
end

"A vector of cells is one row where several columns are `wanted`, and otherwise a column."
function oriented(@nospecialize(x), wanted::Vector{Symbol})
    x = gathered(x)
    x isa AbstractVector && length(wanted) > 1 && !any(is_row, x) || return x
    return isempty(x) ? zeros(0, length(wanted)) : Row(x)
end

input_table(model::Model, @nospecialize(x))::Table = Table(oriented(x, model.inputs), "x", model.inputs, model.levels)

function output_table(@nospecialize(y), wanted::Vector{Symbol} = Symbol[])::Table
    table = Table(oriented(y, wanted), "y", wanted)
    isempty(table.levels) ||
        refuse(:input, "column $(first(first(table.levels))) of y holds names, but outputs are numbers")
    return table
end

"Split a table into its inputs and the columns named as `outputs`."
function split_outputs(@nospecialize(data), outputs)::Tuple{NamedTuple,NamedTuple}
    names, cells = columns(data)
    isempty(names) && refuse(:input, "the columns have no names, so give x and y apart")
    chosen = [place(names, output, "column") for output in outputs]
    part(places) = NamedTuple{Tuple(names[places])}(Tuple(cells[places]))
    return part(setdiff(eachindex(names), chosen)), part(chosen)
end

"The level called `name`, in the type that the user gave levels in."
function typed_level(type::DataType, name::Symbol)::Cell
    type == Bool && name in BOOL_LEVELS && return name == last(BOOL_LEVELS)
    type == Symbol && return name
    type == Char && length(String(name)) == 1 && return only(String(name))
    found = type <: Enum ? findfirst(level -> Symbol(level) == name, instances(type)) : nothing
    return isnothing(found) ? String(name) : instances(type)[found]
end

"The columns of a matrix from the library, with levels in place of their codes."
function decoded(values::AbstractMatrix{Float64}, levels::Vector{Vector{Symbol}}, types::Vector{DataType})
    return map(eachindex(levels)) do k
        isempty(levels[k]) ? values[:, k] : typed_level.(types[k], levels[k])[Int.(values[:, k]).+1]
    end
end
