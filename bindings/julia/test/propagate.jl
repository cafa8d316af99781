const SPREAD = design(20, (a = (-6, 6), b = (-6, 6)))
const SUM = fit(SPREAD, [point.a + point.b for point in SPREAD])
const NORMALS = (a = (:normal, 0, 1), b = (:normal, 0, 1))

@testset "a rare tail of correlated inputs" begin
    risk = propagate(SUM; inputs = NORMALS, correlation = [1 0.5; 0.5 1], threshold = 4√3, probabilities = [0.5, 0.975])
    @test risk.above ≈ 3.167e-5 rtol = 0.05
    @test risk.above_lower < risk.above < risk.above_upper
    @test risk.quantiles ≈ [0, 1.96√3] atol = 0.03
    @test occursin("a:b 0.5", shown(risk))
    @test occursin("each bin", string(textplot(risk)))
    @test occursin("Probability above", string(textplot(risk; plot = :tail)))
    refused(() -> propagate(SUM; correlation = [1 0.5; 0.4 1]), :option, "symmetric")
end

@testset "samples, kinds and suggestions" begin
    draws = (b = collect(range(0, 1, 100)), a = fill(2.0, 100))
    @test propagate(SUM; input_sample = draws, threshold = 2.75).above ≈ 0.25
    @test propagate(SUM; inputs = (a = (:exponential, 2), b = (:integer, 1, 3))).output_mean ≈ 2.5 atol = 0.01
    next = suggest(SUM, 2; inputs = NORMALS, goal = :probability, threshold = 6)
    @test all(point -> abs(point.a + point.b - 6) < 0.3, next.points)
    @test occursin("ettled", shown(next))
end
