const LINES = design(30, (t = (0, 1), a = (-3, 3), kind = [:low, :high]))
const LINE = fit(LINES, [point.a * point.t + (point.kind == :high) for point in LINES])

@testset "a slope from measurements at some settings" begin
    x, y = (kind = fill(:high, 4), t = [0.25, 0.5, 0.75, 1]), [1.25, 1.5, missing, 2]
    found = calibrate(LINE, x, y; inputs = (a = (:normal, 0, 1),), measurement_sd = 0.05,
                      points = (t = [0.4, 0.4], kind = [:low, :high]))
    precision = 1 + sum(abs2, [0.25, 0.5, 1]) / 0.05^2
    @test found.posterior_mean[:a] ≈ 1 - 1 / precision atol = 0.01
    @test found.posterior_sd[:a] ≈ 1 / √precision rtol = 0.15
    @test found.prediction ≈ [0.4, 1.4] atol = 0.01
    @test all(==(:high), found.input_sample.kind)
    @test length(suggest(LINE, 2; input_sample = found.input_sample).points) == 2
    @test occursin("needs no discrepancy", shown(found))
    @test occursin("Share", string(textplot(found)))
    @test occursin("─ t\n", string(textplot(found; plot = :fit)))  # the one setting that varies
    together = calibrate(LINE, (; day = :monday, y, x...); inputs = (a = (:normal, 0, 1),), measurement_sd = (y = 0.05,))
    @test together.draws == found.draws
    refused(() -> calibrate(LINE, (time = [1.0],), [2.0]), :input, "no input 'time'")
end

@testset "a curve at times of its own" begin
    rates, grid, times = collect(range(1, 3, 20)), collect(0:0.05:1), [0.13, 0.42, 0.77]
    model = fit((rate = rates,), exp.(-rates .* grid'); output_grid = grid)
    found = calibrate(model, exp.(-2 .* times); output_grid = times, measurement_sd = 0.002)
    @test found.posterior_mean[:rate] ≈ 2 atol = 0.01
    @test length(shown(suggest(model))) < 80
    @test only(propagate(model; input_sample = found.draws, output = 21).output_mean) ≈ exp(-2) rtol = 0.01
end
