@testset "a fine level follows the coarse one" begin
    x, level = [range(0, 1, 12); 0.05:0.3:1], [zeros(Int, 12); ones(Int, 4)]
    model = fit(reshape(x, :, 1), (1 .+ level) .* sin.(7x) .+ 3level; fidelity = level)
    @test model([0.3]) ≈ 2sin(2.1) + 3 rtol = 0.01
    @test predict(model, [0.3;;]; fidelity = 0).mean ≈ [sin(2.1)] rtol = 0.01
    @test suggest(model, 2; costs = [1e9, 1]).fidelities == [1, 1]
    @test occursin("fidelity", shown(suggest(model; costs = [1e9, 1])))
end

@testset "gradients are a row for each run" begin
    a, b = range(0, 1, 10), mod.(0.618 .* (1:10), 1)
    model = fit([a b], sin.(5a) .+ b .^ 2; gradients = [5cos.(5a) 2b])
    @test model([0.3, 0.6]) ≈ sin(1.5) + 0.36 rtol = 1e-3
end

@testset "gradients are matched to the inputs by name" begin
    points = design(8, (a = (0, 1), b = (0, 1)))
    y, rows = [sin(5p.a) + p.b^2 for p in points], [(b = 2p.b, a = 5cos(5p.a)) for p in points]
    a, b = getfield.(rows, :a), getfield.(rows, :b)
    fitted(gradients, outputs = y) = GPEmu.to_bytes(fit(points, outputs; gradients, method = :ml))
    @test fitted(rows) == fitted((; b, a)) == fitted([a b])
    @test fitted((; b)) == fitted([fill(missing, 8) b]) == fitted([fill(NaN, 8) b])
    both = (u = y, v = -y)
    @test fitted((v = -[a b], u = rows), both) == fitted(cat([a b], -[a b]; dims = 3), both) == fitted([a b -a -b], both)
    refused(() -> fitted((; B = b, a)), :input, "no input 'B'")
    first_runs = fit(points[2:end], y[2:end]; gradients = rows[2:end], method = :ml)
    updated(gradients) = GPEmu.to_bytes(update(first_runs, points[1], y[1]; gradients))
    @test updated(rows[1]) == updated([a[1] b[1]])
end
