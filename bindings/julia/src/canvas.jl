# Draws the library's figures in characters, since Julia's standard library has no graphics.

const PLOT_WIDTH = 61
"The rows of a lone panel, and of each among several."
const PLOT_HEIGHTS = (15, 11)
const SHADES = collect(" ·:░▒▓█")
const SYMBOLS = Dict("line" => '•', "dashes" => '·', "band" => '░', "points" => 'o', "crosses" => 'x')

"A plot made of characters, which `display` and `print` draw."
struct TextPlot
    text::String
end

Base.show(io::IO, plot::TextPlot) = print(io, plot.text)

"An axis cut into `count` equal cells. If it has `names`, they stand at 1, 2, ..."
struct Axis
    label::String
    low::Float64
    high::Float64
    log::Bool
    names::Vector{String}
    count::Int
end

"How many cells lie before `value`, with their fraction."
function position(axis::Axis, value::Real)::Float64
    at, low, high = (axis.log ? log : identity).((value, axis.low, axis.high))
    return axis.count * (at - low) / (high - low)
end

cell(at::Float64, count::Int)::Int = 1 + floor(Int, clamp(at, 0, count - 1))

"The labels of an axis, by cell."
function ticks(axis::Axis)::Dict{Int,String}
    isempty(axis.names) || return Dict(cell(position(axis, k), axis.count) => name for (k, name) in pairs(axis.names))
    # Ends that differ only in late digits need those digits.
    ends = figure(axis.low) == figure(axis.high) ? string : figure
    return Dict(1 => ends(axis.low), axis.count => ends(axis.high))
end

"Draw layer `k` on a canvas whose first row is the lowest, and return what stands for it in a legend."
function paint!(canvas::Matrix{Char}, plan::NamedTuple, k::Int, (across, up, key)::Vector{Axis})::String
    kind = plan.layer_kind[k]
    marks = findall(i -> plan.mark_layer[i] == k && !isnan(plan.x[i] + plan.y[i]), eachindex(plan.x))
    x, x2 = (position.(Ref(across), part[marks]) for part in (plan.x, plan.x2))
    y, y2 = (position.(Ref(up), part[marks]) for part in (plan.y, plan.y2))
    put(u, v, symbol) = canvas[cell(v, up.count), cell(u, across.count)] = symbol
    nearest(grid, middles) = [argmin(abs.(grid .- middle)) for middle in middles]
    symbol = get(SYMBOLS, kind, ('░', '█', '▒')[min(3, 1 + Int(plan.layer_series[k]))])
    rows, columns = (1:up.count) .- 0.5, (1:across.count) .- 0.5
    if kind in ("contours", "tiles")
        shades = reshape(SHADES[cell.(position.(Ref(key), plan.value[marks]), key.count)], length(unique(x)), :)
        canvas .= permutedims(shades[nearest(unique(x), columns), nearest(unique(y), rows)])
        return "$(figure(key.low)) [$(join(shade^3 for shade in SHADES))] $(figure(key.high))"
    elseif kind in ("line", "dashes", "band")
        for u in filter(u -> first(x) - 0.5 <= u <= last(x) + 0.5, columns)
            i = clamp(searchsortedlast(x, u), 1, length(x) - 1)
            v, v2 = (ends[i] + (ends[i+1] - ends[i]) * (u - x[i]) / (x[i+1] - x[i]) for ends in (y, y2))
            # Three marks to a row make a slope easier to follow.
            kind == "band" ? foreach(row -> v < row < v2 && put(u, row, symbol), rows) :
            0 <= v <= up.count && put(u, v, kind == "line" ? ('.', '•', '˙')[cell(3 * mod(v, 1), 3)] : symbol)
        end
    else
        foreach(x, y, x2, y2, plan.value[marks]) do u, v, u2, v2, value
            if kind == "boxes"
                canvas[min(v, v2) .< rows .< max(v, v2), min(u, u2) .< columns .< max(u, u2)] .= symbol
            elseif kind == "segments"
                isnan(u2 + v2) || put.(LinRange.((u, v), (u2, v2), PLOT_WIDTH)..., v == v2 ? '─' : '╎')
            elseif kind in ("text", "labels")
                text = collect(plan.text[Int(value)])
                beside = u + length(text) < across.count ? u : u - length(text) - 1
                put.((kind == "text" ? u - length(text) / 2 : beside) .+ eachindex(text), v, text)
            else
                put(u, v, symbol)
            end
        end
    end
    return isempty(plan.layer_label[k]) ? "" : "$symbol $(plan.layer_label[k])"
end

function panel_text(plan::NamedTuple, panel::Int)::String
    named(k) = plan.tick_name[plan.tick_axis .== k]
    height, names = PLOT_HEIGHTS[min(2, length(plan.panel_title))], length(named(3 * panel - 1))
    # Each name has an even number of rows, so that a pair of bars fits beside it.
    counts = (PLOT_WIDTH, names == 0 ? height : 2 * names * max(1, height ÷ 2names), length(SHADES))
    x, y, _ = axes = [Axis(plan.axis_label[k], plan.axis_low[k], plan.axis_high[k], plan.axis_log[k], named(k), count)
                      for (k, count) in zip(3 * panel .- (2, 1, 0), counts)]
    canvas, labels = fill(' ', y.count, x.count), ticks(y)
    legend = [paint!(canvas, plan, k, axes) for k in findall(==(panel), plan.layer_panel)]
    margin, below = maximum(textwidth, values(labels)), ""
    side(i) = lpad(get(labels, i, ""), margin) * (haskey(labels, i) ? " ┤" : " │")
    for (column, label) in sort!(collect(ticks(x)))
        start = clamp(column - cld(textwidth(label), 2), 0, max(0, x.count - textwidth(label)))
        (isempty(below) || start > textwidth(below)) && (below = rpad(below, start) * label)
    end
    lines = [plan.panel_title[panel]; y.label; [side(i) * join(canvas[i, :]) for i in y.count:-1:1];
             " "^margin * " └" * "─"^x.count * " " * x.label;
             " "^(margin + 2) .* [below, join(filter(!isempty, legend), "  ")]]
    return join(filter(!isempty, rstrip.(lines)), "\n")
end

function TextPlot(report::Report{:figure})
    plan = NamedTuple(name => [value;] for (name, value) in entries(report))
    panels = join((panel_text(plan, panel) for panel in eachindex(plan.panel_title)), "\n\n")
    return TextPlot(join([panels; plan.notes], "\n"))
end
