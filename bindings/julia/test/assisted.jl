@testset "a fine level follows the coarse one" begin
    x, level = [range(0, 1, 12); 0.05:0.3:1], [zeros(Int, 12); ones(Int, 4)]
    model = fit(reshape(x, :, 1), (1 .+ level) .* sin.(7x) .+ 3level; fidelity = level)
    @test model([0.3]) ≈ 2sin(2.1) + 3 rtol = 0.01
    @test predict(model, [0.3;;]; fidelity = 0).mean ≈ [sin(2.1)] rtol = 0.01
    @test suggest(model, 2; costs = [1e9, 1]).fidelities == [1, 1]
end

@testset "gradients are a row for each run" begin
    a, b = range(0, 1, 10), mod.(0.618 .* (1:10), 1)
    model = fit([a b], sin.(5a) .+ b .^ 2; gradients = [5cos.(5a) 2b])
    @test model([0.3, 0.6]) ≈ sin(1.5) + 0.36 rtol = 1e-3
end
