"The rows of characters inside the axes of a plot, the highest first."
canvas(plot)::Vector{String} = [found[1] for found in eachmatch(r"[┤│](.*)", string(plot))]

@testset "tables" begin
    @test repr(NAMED) == "GPEmu.Model(a, b → height)"
    @test occursin("30 runs", shown(NAMED))
    @test occursin(r"x2 +0\.25 +8\b", shown(describe(fit(X, Y; kernel = :gaussian, length_scales = [0.5, 0.25]))))
    @test occursin(r"\na +0\.\d+ +0\.\d+ +#{10}", shown(sensitivity(NAMED)))
    @test occursin(r"u +v +w\n +a ", shown(sensitivity(SEVERAL).main))
    @test occursin(r"\n +1 +9 .* #{20}", shown(validate(NAMED, (0.5, 0.5), 9)))
    @test count("error / sd", shown(leave_one_out(SEVERAL))) == 3
    @test occursin("kernel (fit)", shown(GPEmu.options()))
    @test occursin("likelihood_gradient", shown(GPEmu.likelihood(UNNAMED)))
end

@testset "plots" begin
    rising = canvas(textplot(fit([0, 1, 2, 3, 4], [0, 1, 2, 3, 4.1])))
    @test any(startswith('o'), last(rising, 2)) && any(endswith('o'), first(rising, 2))
    @test count('o', join(rising)) == 5
    @test count('░', join(canvas(textplot(fit(1:4, [0, 1, 0, 1]; length_scales = 0.3))))) > 50

    slope = fit(X, A .+ B)
    for plot in (textplot(slope, 1, 2), textplot(effects(slope; pair = (1, 2))))
        @test endswith(first(canvas(plot)), r"[█o]") && startswith(last(canvas(plot)), r"[ o]")
    end
    @test textplot(NAMED, :a; at = (b = 0.1,)).text != textplot(NAMED, :a; at = (b = 0.9,)).text
    @test occursin(r"brass +steel +tin", string(textplot(MIXED, :alloy)))
    @test occursin("steel ┤", string(textplot(MIXED, :a, :alloy)))
    @test occursin(r"brass +steel +tin", shown(effects(MIXED)))
    @test occursin("Predicted w", string(textplot(leave_one_out(SEVERAL); output = :w)))
    @test count("└", shown(effects(SEVERAL; inputs = (a = 0.5,)))) == 6
    refused(() -> textplot(NAMED, :a, 1), :input, "different")
    @test occursin("Held at alloy = tin", string(textplot(MIXED, :a; at = (alloy = :tin,))))
    @test occursin("Output 3 of 3: w", string(textplot(SEVERAL; output = 3)))

    indices = sensitivity(fit(X, A .* B .+ A); second_order = true)
    bars = canvas(textplot(indices))
    @test count('█', bars[3]) > count('█', bars[end-3]) > 0
    @test occursin(r"0\.0\d\d", join(canvas(textplot(indices; plot = :interactions))))
    refused(() -> textplot(GPEmu.describe(NAMED)), :input, "no plot")
    # A straight line bends upwards over a logarithmic axis.
    @test findfirst('o', canvas(textplot(fit(1:9, 1:9; trend = :linear); log_axes = :x))[8]) > 40
end

@testset "many outputs" begin
    model = fit(X, [sin(t * a / 4) + b for (a, b) in zip(A, B), t in 1:40]; method = :ml, kernel = :matern52)
    check = leave_one_out(model)
    @test occursin("worst output is y$(argmin(check.q2))", shown(check))
    @test all(result -> count('\n', shown(result)) < 15, (check, sensitivity(model), effects(model)))
    @test count('\n', shown(describe(model))) <= length(describe(model).summary) + length(describe(model).warnings) + 1
end

@testset "curves" begin
    times = range(0, 3; length = 40)
    curve(a, b) = (1 + a) .* sin.(times) .+ b^2 .* cos.(times)
    model = fit(X, stack(curve.(A, B); dims = 1); output_grid = collect(times))
    @test describe(model).components == 2
    @test collect(model(0.3, 0.6)) ≈ curve(0.3, 0.6) rtol = 1e-3
    indices = sensitivity(model)
    @test sum(indices.overall_total) ≈ 1 atol = 1e-3
    @test all(value -> count('\n', shown(value)) < 24, (model, describe(model), indices, leave_one_out(model)))
    @test occursin("overall", string(textplot(indices)))
    @test occursin("the worst", string(textplot(leave_one_out(model))))
    @test occursin("x1 = 0.3", string(textplot(model; plot = :curve, at = (x1 = 0.3,))))
end
