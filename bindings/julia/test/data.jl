"Named columns behind `propertynames`, as in a DataFrame."
struct Frame
    a::Vector{Float64}
    b::Vector{Float64}
end

"A row behind `propertynames`, as in a CSV file."
struct Run
    b::Float64
    a::Float64
end

@enum Metal brass steel tin

@testset "any matrix gives the result of the clean one" begin
    padded = zeros(60, 4)
    padded[60:-2:2, 1:2:3] = X
    flipped = permutedims(X)
    for x in (flipped', transpose(flipped), PermutedDimsArray(flipped, (2, 1)), view(padded, 60:-2:2, 1:2:3),
              view(X, collect(1:30), :), Matrix{Any}(X), Matrix{Union{Missing,Float64}}(X), big.(X),
              eachrow(X), Tuple.(eachrow(X)), (A, B), zip(A, B), ([a, b] for (a, b) in zip(A, B)))
        @test fit(x, Y)(NEW) == UNNAMED(NEW)
        @test UNNAMED(x) == UNNAMED(X)
    end
    for x in (Float32.(X), round.(Int, 1000 .* X))
        @test fit(x, Y)(x) == fit(Float64.(x), Y)(Float64.(x))
    end
    @test UNNAMED(X .> 0.5) == UNNAMED(Float64.(X .> 0.5))
    @test UNNAMED(Iterators.product(0:1, 0:1)) == UNNAMED([0 0; 1 0; 0 1; 1 1])
    for y in (Y', reshape(Y, :, 1), view([Y Y]', 1, :), tuple.(Y), (y for y in Y), skipmissing([missing; Y]))
        @test fit(X, y)(NEW) == UNNAMED(NEW)
    end
end

@testset "named columns" begin
    rows = [(; a, b) for (a, b) in zip(A, B)]
    for x in (Frame(A, B), Dict("b" => B, "a" => A), Dict(:a => A, :b => B), rows, ["a" => A, "b" => B], Dict.(pairs.(rows)))
        @test describe(fit(x, Y)).input_names == ["a", "b"]
        @test NAMED(x) == NAMED(X)
    end
    @test fit((a = A, height = Y, b = B), :height)(NEW) == NAMED(NEW)
    @test describe(fit((u = Y, a = A, b = B, w = A .* B), ["w", "u"])).output_names == ["w", "u"]
    @test NAMED(Run.(B, A)) == NAMED(X)
    @test NAMED([:b => 0.1, :a => 0.4]) ≈ NAMED((0.4, 0.1))
    @test NAMED((junk = fill(1im, 30), b = B, a = A)) == NAMED(X)
    @test NAMED([(a = 0.2, b = 0.7), (b = 0.1, a = 0.4)]) == NAMED([0.2 0.7; 0.4 0.1])
    @test NAMED((a = 0.25:0.25:0.5, b = 0.5)) == NAMED([0.25 0.5; 0.5 0.5])
    @test GPEmu.runs(NAMED) == (x = (a = A, b = B), y = (height = Y,))
    refused(() -> NAMED((a = A, c = B)), :input, "no column named 'b'")
    refused(() -> UNNAMED(Dict(:p => A, :q => B)), :input, "no column named 'x1'")
    refused(() -> UNNAMED([Dict(:p => 0, :q => 1)]), :input, "no column named 'x1'")
    refused(() -> update(NAMED, suggest(NAMED), 1), :input, "`points`")
    refused(() -> fit((a = A, y = Y), :z), :input, "no column 'z'")
    refused(() -> fit(X, :y), :input, "no names")
end

@testset "categories" begin
    y, point = GPEmu.runs(MIXED).y, (a = [0.3, 0.6], alloy = ["tin", "brass"])
    @test MIXED(point) ≈ sin.(4 .* point.a) .+ [-0.5, 1.0] atol = 0.02
    @test GPEmu.runs(MIXED).x.alloy == ALLOY
    for alloy in (Symbol.(ALLOY), SubString.(ALLOY), repeat([steel, brass, tin], 10))
        @test fit((; a = A, alloy), y)(point) == MIXED(point)
    end
    @test fit([A ALLOY], y)([point.a point.alloy]) == MIXED(point)
    refused(() -> MIXED((a = [0.3, 0.4], alloy = [:tin, :gold])), :input,
            "row 2, column 2 ('alloy') of x is the level 'gold'")
    refused(() -> MIXED([0.3 1.0]), :input, "level '1.0'")
    refused(() -> NAMED((a = 0.3, b = "tin")), :input, "'b' is numeric")

    gears = repeat(1:3, 10)
    model = fit((a = A, gear = string.(gears)), A .+ gears .^ 2)
    expected = model((a = 0.5, gear = ["1", "2"]))
    @test model((a = 0.5, gear = 1:2)) == model([0.5 1.0; 0.5 2.0]) == expected
    @test model([0.5, 1.0]) ≈ expected[1]
end

@testset "a column of Bools has two levels, and nothing between them" begin
    points = design(20, (a = (0, 1), on = [true, false]))
    model = fit(points, [point.a + point.on for point in points])
    @test eltype(points) == eltype(suggest(model, 3).points) == @NamedTuple{a::Float64, on::Bool}
    @test sensitivity(model; inputs = (a = (0, 1),)).main[:on] ≈ (1 / 4) / (1 / 4 + 1 / 12) atol = 1e-3
    @test sensitivity(model; inputs = (a = (0, 1), on = true)).output_mean ≈ 1.5 atol = 1e-3
    @test [model(0.5, true), model([0.5, 1.0]), model((on = false, a = 0.5))] ≈ [1.5, 1.5, 0.5] atol = 1e-3
    @test occursin(r"true|false", shown(suggest(model)))
    refused(() -> model(0.5, 0.3), :input, "level '0.3'")

    as_in_r = fit((a = A, on = ifelse.(B .> 0.5, "TRUE", "FALSE")), A .+ (B .> 0.5))
    @test as_in_r(0.5, true) ≈ as_in_r(0.5, "TRUE")
    @test GPEmu.runs(fit(X, B .> 0.5; length_scales = 0.1)).y.y == (B .> 0.5)
end

@testset "bad data are named, counting from 1" begin
    for (value, fault) in ((NaN, "missing"), (missing, "missing"), (nothing, "missing"), (Inf, "infinite"))
        b = [B[1:4]; value; B[6:end]]
        refused(() -> fit((; a = A, b), Y), :input, "row 5, column 2 ('b') of x is $fault")
        refused(() -> NAMED([A b]), :input, "row 5, column 2 ('b')")
        refused(() -> fit(X, b), :input, "row 5, column 1 ('y')")
    end
    refused(() -> fit((a = A, alloy = [missing; ALLOY[2:end]]), Y), :input, "row 1, column 2 ('alloy')")
    refused(() -> fit((a = A, b = [B[1:29]; "NA"]), Y), :input, "row 30, column 2 ('b') of x is \"NA\"")
    refused(() -> fit(complex.(X), Y), :input, "row 1, column 1 of x")
    refused(() -> fit((a = A, b = B[1:9]), Y), :input, "has 9 rows")
    refused(() -> fit((a = A, b = X), Y), :input, "not a vector")
    refused(() -> fit([[1, 2], [3]], [1, 2]), :input, "row 2")
    refused(() -> fit(X, ALLOY), :input, "outputs are numbers")
    refused(() -> fit(zeros(2, 2, 2), Y), :input, "not a matrix")
    refused(() -> fit(X, Y[1:9]), :input, "9")
    refused(() -> fit(zeros(0, 2), Float64[]), :input, "runs")
    refused(() -> predict(UNNAMED, zeros(4, 3)), :input, "3 columns")
    refused(() -> fit([0, 1, 2, 1], [1, 2, 3, 4]; noise = :none), :input, "2 and 4")
end

@testset "names stay as typed" begin
    names = ["débit (m³/s)", "50%s \"a_b\" \$x"]
    model = fit(X, Y; input_names = names, output_names = "température")
    for result in (model, describe(model), sensitivity(model), effects(model), textplot(model, 1, 2))
        @test occursin("température", shown(result))
        result isa GPEmu.Model || @test all(name -> occursin(name, shown(result)), names)
    end
    @test describe(GPEmu.load(IOBuffer(sprint(write, model)))).input_names == names
end

# What the package needs of CategoricalArrays' type: its name, its fields and how it prints.
struct CategoricalValue{T}
    pool::Vector{T}
    ref::UInt32
end
Base.print(io::IO, value::CategoricalValue) = print(io, value.pool[value.ref])

@testset "categorical values" begin
    t, refs = collect(range(0, 1; length = 12)), repeat(1:3, 4)
    y = sin.(3t) + refs
    for pool in (["tin", "brass", "steel"], [30, 10, 20])
        level = CategoricalValue.(Ref(pool), UInt32.(refs))
        model, plain = (fit((; t, level = given), y; method = :ml) for given in (level, string.(level)))
        @test model((; t, level)) == plain((; t, level = string.(level)))
        @test model((t = 0.5, level = level[2])) ≈ model([0.5, level[2]]) ≈ plain((0.5, string(level[2])))
        @test model(collect(zip(t, level))) == model((; t, level))
        @test sensitivity(model; inputs = (level = level[1],)).total[:level] ≈ 0 atol = 1e-9
    end
end
