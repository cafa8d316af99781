# Models and reports as text.

const PLAIN = MIME"text/plain"
"The most outputs that are printed one by one."
const FEW_OUTPUTS = 5

figure(value::Real)::String = @sprintf("%.5g", value)

"Print rows of cells in columns: the first to the left, and the rest to the right."
function print_table(io::IO, rows::Vector{Vector{String}})::Nothing
    widths = [maximum(row -> textwidth(row[k]), rows) for k in eachindex(first(rows))]
    for row in rows
        cells = [k == 1 ? rpad(cell, widths[k]) : lpad(cell, widths[k]) for (k, cell) in enumerate(row)]
        print(io, "\n  ", rstrip(join(cells, "  ")))
    end
end

function Base.show(io::IO, ::PLAIN, array::Labelled)
    isempty(array.labels[1]) && return show(io, PLAIN(), array.values)
    rows = [[String(label); figure.(array.values[i, :])] for (i, label) in enumerate(array.labels[1])]
    ndims(array) == 2 && !isempty(array.labels[2]) && pushfirst!(rows, [""; String.(array.labels[2])])
    print(io, summary(array), ":")
    print_table(io, rows)
end

Base.show(io::IO, model::Model) =
    print(io, "GPEmu.Model(", join(model.inputs, ", "), " → ", join(model.outputs, ", "), ")")

Base.show(io::IO, ::PLAIN, model::Model) = join(io, describe(model).summary, "\n")

Base.show(io::IO, report::Report) = print(io, "GPEmu.Report(", join(propertynames(report), ", "), ")")

function Base.show(io::IO, ::PLAIN, report::Report)
    print(io, "GPEmu.Report")
    for (name, value) in entries(report)
        isempty(value) || print(IOContext(io, :limit => true, :compact => true), "\n  ", name, ": ", value)
    end
end

function Base.show(io::IO, ::PLAIN, report::Report{:describe})
    join(io, [report.summary; "Warning: " .* report.warnings], "\n")
    length(report.output_names) > FEW_OUTPUTS &&
        return print(io, "\n\nEach output has a column in length_scales, variance, noise_sd and the other entries.")
    shown = filter(name -> hasproperty(report, name), [:length_scales, :theta])
    for (o, output) in enumerate(report.output_names)
        column(name) = figure.(by_output(report, name)[:, o])
        by_input = [["input"; report.input_names] ([String(name); column(name)] for name in shown)...]
        print(io, "\n\n", output, ":")
        print_table(io, collect.(eachrow(by_input)))
        println(io)
        trend = [["trend: $term", value] for (term, value) in zip(report.trend_terms, column(:trend_coefficients))]
        scalars = [[String(name); column(name)] for name in (:variance, :noise_sd, :minus_two_log_likelihood)]
        print_table(io, Vector{String}[trend; scalars])
    end
end

"The longest bar of an error, which has a mark for each half sd."
const ERROR_BAR = 20

function Base.show(io::IO, ::PLAIN, report::Report{:validation})
    length(report.output_names) > FEW_OUTPUTS && return print(io, rstrip(only(report.table)))
    values = [by_output(report, name) for name in (:observed, :mean, :sd, :standardized_error)]
    for (o, line) in enumerate(report.summary)
        rows = map(by_output(report, :worst_runs)[:, o]) do run
            error = abs(last(values)[run, o])
            bar = "#"^round(Int, isnan(error) ? 0 : min(2 * error, ERROR_BAR))
            [string(run); [figure(value[run, o]) for value in values]; rpad(bar, ERROR_BAR)]
        end
        print(io, o == 1 ? "" : "\n\n", line, "\n")
        print_table(io, [[["row", "observed", "mean", "sd", "error / sd", ""]]; rows])
    end
    hasproperty(report, :kept_together) && print(io, "\n\n", only(report.kept_together))
end

const Tabulated = Union{Report{:sensitivity},Report{:propagation},Report{:calibration},Report{:suggestion}}

Base.show(io::IO, ::PLAIN, report::Tabulated) = print(io, rstrip(only(report.table)))

function Base.show(io::IO, ::PLAIN, report::Report{:options})
    line(name, calls, type, default, help) = "$name ($calls): $type; default $default\n    $help"
    join(io, line.(report.name, report.calls, report.type, report.default, report.help), "\n")
end
