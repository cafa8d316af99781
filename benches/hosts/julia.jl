# Times the Julia package: scripts/hosts/julia bench [FILE...]
# Without files it gives the overhead over the C call. With them it serves hosts.py.

using GPEmu
using GPEmu: CMatrix
using Printf: @sprintf
using Random: Xoshiro

const LIBRARY = GPEmu.libgpemu

simulator(x::AbstractVector)::Float64 = sum(sin(3 * x[k] + x[1]) / k^2 for k in eachindex(x))

function problem(runs::Int, inputs::Int)::Tuple{Matrix{Float64},Vector{Float64}}
    x = rand(Xoshiro(runs), runs, inputs)
    return x, simulator.(eachrow(x))
end

"The least seconds of each of `calls`, which take turns until `budget` seconds are spent."
function fastest(calls::Function...; budget::Float64 = 0.05)::Vector{Float64}
    best, deadline = fill(Inf, length(calls)), time() + budget
    while true
        best .= min.(best, [@elapsed(call()) for call in calls])
        time() > deadline && return best
    end
end

function duration(seconds::Float64)::String
    step = count(>(abs(seconds)), (1, 1e-3, 1e-6))
    return @sprintf("%.4g %s", round(1000^step * seconds; sigdigits = 3), ("s", "ms", "µs", "ns")[step+1])
end

row(cells...) = println("| ", join(cells, " | "), " |")
heading(cells...) = (println(); row(cells...); println("|", "---|"^length(cells)))

function c_fit(x::Matrix{Float64}, y::Matrix{Float64})::Nothing
    model = Ref(C_NULL)
    GPEmu.check(@ccall LIBRARY.gp_fit(x::CMatrix, y::CMatrix, C_NULL::Ptr{Cvoid}, model::Ref{Ptr{Cvoid}})::Int32)
    @ccall LIBRARY.gp_free(model[]::Ptr{Cvoid})::Cvoid
end

c_predict(model::GPEmu.Model, x::Matrix{Float64}, mean::Vector{Float64}, sd)::Nothing = GPEmu.check(
    @ccall LIBRARY.gp_predict(model::Ptr{Cvoid}, x::CMatrix, C_NULL::Ptr{Cvoid},
                              mean::Ptr{Cdouble}, sd::Ptr{Cdouble})::Int32)

repeated(call::F, count::Int) where {F} = () -> foreach(_ -> call(), 1:count)

function overhead()::Nothing
    (x, y), points = problem(300, 8), first(problem(10_000, 8))
    model, mean, sd = GPEmu.fit(x, y), zeros(10_000), zeros(10_000)
    single, vector, named = points[1:1, :], points[1, :], NamedTuple{Tuple(model.inputs)}(points[1, :])
    heading("300 runs, 8 inputs", "C", "Julia", "Overhead", "Share")
    for (name, count, c, julia) in (
        ("Default fit", 1, () -> c_fit(x, reshape(y, :, 1)), () -> GPEmu.fit(x, y)),
        ("10,000 means", 1, () -> c_predict(model, points, mean, C_NULL), () -> model(points)),
        ("10,000 means and sds", 1, () -> c_predict(model, points, mean, sd), () -> predict(model, points)),
        ("One mean, from a vector", 1000, () -> c_predict(model, single, mean, C_NULL), () -> model(vector)),
        ("One mean, from a NamedTuple", 1000, () -> c_predict(model, single, mean, C_NULL), () -> model(named)),
        ("One mean and sd", 1000, () -> c_predict(model, single, mean, sd), () -> predict(model, vector)),
    )
        budget = name == "Default fit" ? 4.0 : 1.0
        bare, ours = fastest(repeated(c, count), repeated(julia, count); budget) ./ count
        row(name, duration.((bare, ours, ours - bare))..., @sprintf("%.1f%%", 100 * (ours / bare - 1)))
    end
end

"The seconds of each call on the problem in a file."
function time_calls(file::String)::Vector{Pair{String,Float64}}
    values = reinterpret(Float64, read(file))
    table = reshape(values[3:end], Int(values[1]), :)
    is_curve = endswith(file, "curves")
    n, d = size(table) .- (is_curve ? (100, size(table, 2) - 4) : (1000, 1))
    x, y, points = table[1:n, 1:d], table[1:n, d+1:end], table[n+1:end, 1:d]
    point, few, result, fitted = points[1, :], points[1:100, :], table[n+1, d+1:end], Ref{GPEmu.Model}()
    correlation = [i == j ? 1.0 : i + j == 3 ? 0.5 : 0.0 for i in 1:d, j in 1:d]
    # A first call may compile, which matters unless it is slow anyway. Any one call may meet a full collection.
    seconds(call::Function)::Float64 = (cold = @elapsed(call())) > 5 ? cold : minimum(fastest(call, call))
    fit = seconds(() -> fitted[] = GPEmu.fit(x, y))
    model = fitted[]
    left_out, indices = leave_one_out(model), sensitivity(model)
    times = [
        "Fit" => fit,
        "One mean" => seconds(repeated(() -> model(point), 100)) / 100,
        "One mean and sd" => seconds(() -> predict(model, point)),
        "Means" => seconds(() -> model(points)),
        "With sds" => seconds(() -> predict(model, points)),
        "Paths" => seconds(() -> is_curve ? simulate(model, point, 100) : simulate(model, few, 10)),
        "Leave-one-out" => seconds(() -> leave_one_out(model)),
        "Indices" => seconds(() -> sensitivity(model)),
        "Suggest" => seconds(() -> suggest(model)),
        "Intervals" => seconds(() -> predict(model, points; level = 0.95)),
        "Print" => seconds(() -> repr("text/plain", model)),
        "Plot a validation" => seconds(() -> textplot(left_out)),
        "Plot indices" => seconds(() -> textplot(indices)),
        "Plot a slice" => seconds(() -> textplot(model, 1)),
        "Add a run" => seconds(() -> update(model, point, result; refit = false)),
        "Save and load" => seconds(() -> (GPEmu.save("$file.json", model); GPEmu.load("$file.json"))),
    ]
    is_curve && return times
    return [
        times
        "Design" => seconds(() -> design(n, d))
        "Gradients" => seconds(() -> predict_gradient(model, points))
        "Covariance" => seconds(() -> covariance(model, few))
        "Effects" => seconds(() -> effects(model))
        "Plot contours" => seconds(() -> textplot(model, 1, 2))
        "Cross-validate" => seconds(() -> cross_validate(model))
        "Propagate" => seconds(() -> propagate(model))
        "Dependent indices" => seconds(() -> sensitivity(model; correlation))
        "Suggest for a tail" => seconds(() -> suggest(model; goal = :probability, threshold = only(result)))
    ]
end

Base.with_logger(Base.NullLogger()) do
    isempty(ARGS) && overhead()
    for file in ARGS, (name, seconds) in time_calls(file)
        println(join((file, name, seconds), '\t'))
    end
end
