@testset "designs" begin
    points = design(12, (a = (2, 5), b = (:log_uniform, 1, 1000), alloy = [:steel, :brass], c = 7))
    @test eltype(points) == @NamedTuple{a::Float64, b::Float64, alloy::Symbol, c::Float64}
    @test sort([floor(4 * (point.a - 2)) for point in points]) == 0:11
    @test sort([floor(4 * log10(point.b)) for point in points]) == 0:11
    @test count(point -> point.alloy == :steel, points) == 6
    @test count(point -> point.x1 == "p", design(8, [(:weighted, ["q", "p"], [1, 3])])) == 6
    @test design(5, 2) == design(5, [(0, 1), (0, 1)]) != design(5, 2; seed = 1)
    @test size(stack(design(5, 2); dims = 1)) == (5, 2)
    refused(() -> design(-1, 2), :input, "negative")
    refused(() -> design(5, (a = (1, 0),)), :option, "input 1: ")
    refused(() -> design(5, Dict(3 => (0, 1))), :option, "in order")
end

@testset "a loop finds the minimum, and levels keep their type" begin
    simulator(point) = (point.a - 0.3)^2 + (point.alloy === :brass ? 0.0 : 0.1)
    inputs = (a = (0, 1), alloy = [:steel, :brass])
    points = design(8, inputs)
    model = first_model = fit(points, simulator.(points))
    for _ in 1:3
        points = suggest(model, 2; goal = :minimum, inputs).points
        model = update(model, points, simulator.(points))
    end
    @test minimum(GPEmu.runs(model).y.y) < 1e-4
    @test (describe(first_model).run_count, describe(model).run_count) == (8, 14)
    @test eltype(GPEmu.runs(deserialize(IOBuffer(sprint(serialize, model)))).x.alloy) == Symbol
    @test occursin(r"alloy +y\n.*(brass|steel) .* \+- ", shown(suggest(model)))
end

@testset "candidates and pending runs" begin
    candidates = (alloy = [:brass, :tin, :tin], a = [0.95, 0.4, 0.97])
    best = suggest(MIXED; goal = :minimum, candidates, pending = [0.2 "steel"])
    @test best.candidate_rows === 3
    @test best.points == [(a = 0.97, alloy = "tin")]
    @test best.mean ≈ MIXED(only(best.points))
    next = suggest(NAMED; pending = [])
    @test suggest(NAMED; pending = next.points).points != next.points
    @test suggest(SEVERAL; threshold = 0, output = 3, candidates = [0.5 0.6; 0.5 π/10]).candidate_rows == 2
    refused(() -> suggest(MIXED; candidates = (a = 0.5, alloy = :gold)), :input, "'gold'")
end

@testset "updates" begin
    options = (kernel = :matern52, length_scales = [0.5, 0.5], noise = :none)
    smaller = fit((a = A[1:29], b = B[1:29]), (height = Y[1:29],); options...)
    for updated in (update(smaller, X[30, :], Y[30]; refit = false),
                    update(smaller, (height = Y[30], b = B[30], a = A[30])))
        @test updated(NEW) ≈ fit(X, Y; options...)(NEW)
    end
    outputs = [wave(0.5, 0.5), 1000 * wave(0.5, 0.5), cos(2.5)]
    @test last.(collect(GPEmu.runs(update(SEVERAL, [0.5, 0.5], outputs; refit = false)).y)) == outputs
    with_gold = update(MIXED, (a = [0.2, 0.5, 0.8], alloy = "gold"), sin.([0.8, 2, 3.2]) .+ 0.5)
    @test with_gold((0.5, :gold)) ≈ sin(2) + 0.5 atol = 0.01
end

@testset "the solver for many runs" begin
    x = rand(Xoshiro(4), 300, 2)
    model = fit(x, wave.(eachcol(x)...); solver = :vecchia, neighbours = 20, prediction_neighbours = 60)
    @test describe(model).solver == ["vecchia"]
    @test validate(model, NEW, wave.(eachcol(NEW)...)).rmse < 0.01
    @test GPEmu.load(IOBuffer(sprint(write, model)))(NEW) == model(NEW)
    @test leave_one_out(model).q2 > 0.99
    @test describe(update(model, NEW, wave.(eachcol(NEW)...))).run_count == 307
    @test all(isfinite, simulate(model, NEW))
    @test occursin("•", shown(@test_logs effects(model; grid = 3, samples = 64)))
end

@testset "a search with bounds, constraints and failed runs" begin
    inputs, order = (a = (0, 1), b = (0, 1)), [1 -1 -Inf 0]
    points = design(20, inputs; input_constraints = order)
    @test all(point -> point.a <= point.b, points)
    cost, miss = [p.a + p.b for p in points], [p.b > 0.9 ? missing : (1 - p.a)^2 + (1 - p.b)^2 for p in points]
    model = fit(points, (; cost, miss); failed_runs = true)
    @test describe(model).failed_rows == findall(ismissing, miss)
    found = suggest(model; goal = :minimum, inputs, output_bounds = (miss = (-Inf, 0.5),), input_constraints = order)
    @test collect(only(found.points)) ≈ [0.5, 0.5] atol = 0.02
    @test cost[only(found.best_rows)] == minimum(cost[coalesce.(miss .<= 0.5, false)])
    @test occursin("The best run is row", shown(found))
    front = suggest(model, 0; inputs, directions = (miss = -1, cost = -1))
    @test issorted(cost[front.best_rows]) && issorted(miss[front.best_rows]; rev = true)
    @test occursin("miss", shown(textplot(front))) && occursin("Run", shown(textplot(found)))
end

@testset "a model keeps the distributions of its design" begin
    inputs = (load = (:normal, 3, 0.5), metal = [:tin, :brass])
    points = design(12, inputs)
    model = fit(points, [p.load + (p.metal == :tin) for p in points]; inputs = (; inputs.load, metal = :tin), method = :ml)
    @test sensitivity(model).distributions == ["normal(3, 0.5)", "fixed(tin)"]
end

@testset "constraints by name, and a range of whole numbers" begin
    region = (a = (0, 1), ribs = 1:3, b = (0, 1))
    expected = design(9, region; input_constraints = [1 0 -1 -Inf 0])
    @test Set(point.ribs for point in expected) == Set(1:3)
    row = (high = 0, b = -1, a = 1)
    @test design(9, region; input_constraints = row) == design(9, region; input_constraints = [row]) == expected
    @test all(point -> point.a <= point.b + 1e-9, suggest(NAMED, 3; input_constraints = [row]).points)
    refused(() -> design(9, region; input_constraints = (c = 1,)), :input, "no input 'c'")
end
