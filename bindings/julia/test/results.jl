@testset "predictions" begin
    mean, sd = predict(UNNAMED, NEW)
    @test mean ≈ wave.(eachcol(NEW)...) atol = 0.02
    band = predict(UNNAMED, NEW; level = 0.9)
    @test [(mean - band.lower) (band.upper - mean)] ≈ 1.6448536269514722 .* [sd sd] rtol = 1e-6
    @test predict(UNNAMED, NEW[1, :]).mean isa Float64
    @test predict(UNNAMED, zeros(0, 2)) == predict(UNNAMED, Float64[]) == (mean = Float64[], sd = Float64[])
    @test outside(UNNAMED, [0.5 0.5; 0.5 2]) == [false, true]
    @test outside(NAMED, (b = 0.5, a = -1)) === true
    @test size(predict(fit(A, sin.(4 .* A)), [0.2, 0.4, 0.6]).mean) == (3,)
end

@testset "several outputs" begin
    for points in (1, 3, 4)
        mean, sd = predict(SEVERAL, NEW[1:points, :])
        @test size(mean) == size(sd) == (points, 3)
        @test mean[:, 3] ≈ cos.(5 .* NEW[1:points, 2]) atol = 0.02
        @test sd[:, 2] ≈ 1000 .* sd[:, 1] rtol = 0.01
    end
    @test size(predict(SEVERAL, (0.3, 0.4)).sd) == (3,)
    @test leave_one_out(SEVERAL).rmse[:v] ≈ sqrt(sum(abs2, leave_one_out(SEVERAL).mean[:, :v] - 1000 .* Y) / 30)
end

@testset "logs, outliers and noise that varies" begin
    x = [mod(i * step, 1) for i in 1:40, step in (0.7549, 0.5698)]
    y = exp.(6 .* x[:, 1] .* x[:, 2])
    y[7] = -9999
    model = @test_logs (:warn, r"row 7 ") fit(x, y)
    @test describe(model).outlier_rows == [7]
    @test model([0.5, 0.5]) ≈ exp(1.5) rtol = 1e-3
    t = range(0, 1; length = 200)
    model = fit(t, t .+ (0.01 .+ t .^ 2) .* sin.((1:200) .^ 2))
    sd = predict(model, [0.1, 0.9]; noise_only = true).sd
    @test sd[2] > 10sd[1]
end

@testset "noise" begin
    model = fit(repeat(0:5; inner = 2), 900 .+ 100 .* repeat(0:5; inner = 2) .+ repeat([-20, 20], 6))
    noise = describe(model).noise_sd
    @test 18 < noise < 30
    @test predict(model, 2.5).sd > noise
    @test predict(model, 2.5; include_noise = false).sd < predict(model, 2.5).sd
    known = fit([0.5, 0.5], [1, 3]; trend = :none, variance = 1, length_scales = 0.01, noise_variance = [1, 3])
    @test collect(predict(known, 0.5; include_noise = false)) ≈ [6 / 7, sqrt(3 / 7)]
end

@testset "gradients match central differences" begin
    model = fit(X, [Y A .* B 2B]; kernel = :matern52, length_scales = [0.4, 0.6])
    result = predict_gradient(model, NEW; sd = true)
    for (k, step) in enumerate(([1e-5 0], [0 1e-5]))
        above, below = predict(model, NEW .+ step), predict(model, NEW .- step)
        @test result.gradient[:, k, :] ≈ (above.mean - below.mean) / 2e-5 rtol = 1e-5
        @test result.sd_gradient[:, k, :] ≈ (above.sd - below.sd) / 2e-5 rtol = 1e-4
    end
    @test predict_gradient(NAMED, (b = 0.5, a = 0.25)).gradient ≈ [4cos(1), 1] atol = 0.05
end

@testset "covariance and sample paths" begin
    model = fit(X, Y; kernel = :matern32, length_scales = [0.5, 0.5], noise = :none)
    joint, (mean, sd) = covariance(model, NEW), predict(model, NEW)
    @test sqrt.(diag(joint)) ≈ sd
    deviations = simulate(Xoshiro(1), model, NEW, 20_000) .- mean
    @test deviations * deviations' / 20_000 ≈ joint rtol = 0.05
    @test simulate(model, X[1:5, :], 2) ≈ repeat(Y[1:5], 1, 2) atol = 1e-4
    @test simulate(model, NEW, 2; seed = 3) == simulate(model, NEW, 2; seed = 3)
    @test simulate(model, NEW) != simulate(model, NEW)
    @test (Random.seed!(1); simulate(model, NEW)) == (Random.seed!(1); simulate(model, NEW))
    @test size(simulate(SEVERAL, NEW, 4)) == (7, 4, 3)
    @test size(covariance(SEVERAL, NEW)) == (7, 7, 3)
    refused(() -> simulate(model, NEW, -1), :input, "negative")
end

@testset "validation" begin
    height = wave.(eachcol(NEW)...) .+ [0, 0, 1, 0, 0, 0, 0]
    held_out = validate(NAMED, (; height, b = NEW[:, 2], a = NEW[:, 1]))
    @test held_out.rmse == validate(NAMED, NEW, height).rmse
    @test held_out.rmse ≈ sqrt(sum(abs2, NAMED(NEW) - height) / 7)
    @test first(held_out.worst_runs) === 3
    @test leave_one_out(NAMED).observed == Y
    @test leave_one_out(NAMED).q2 > 0.99
end

@testset "cross-validation" begin
    check = cross_validate(UNNAMED; folds = 3)
    @test check.fold isa Vector{Int} && sort(check.fold) == repeat(1:3; inner = 10)
    out = check.fold .== 2
    @test check.mean[out] ≈ fit(X[.!out, :], Y[.!out])(X[out, :])
    @test occursin("30 distinct points", shown(check))
    @test occursin("3-fold", string(textplot(check)))
    refused(() -> cross_validate(UNNAMED; folds = 1), :option, "folds")
end
