# Test arguments choose the files to run: Pkg.test("GPEmu"; test_args = ["data", "point"]).

using GPEmu
using GPEmu: describe, fit
using LinearAlgebra: diag
using Random: Random, Xoshiro, randperm
using Serialization: deserialize, serialize
using Test

const ROOT = dirname(dirname(pkgdir(GPEmu)))
const SUITES = ["data", "options", "results", "point", "sensitivity", "study", "propagate", "calibrate", "assisted",
                "display", "host"]
# Pkg.add leaves behind the rest of the repository, which these read.
const CHECKOUT_SUITES = isfile(joinpath(ROOT, "Cargo.toml")) ? ["reference", "manual"] : String[]

latin(rng::Xoshiro, runs::Int, inputs::Int)::Matrix{Float64} =
    stack((randperm(rng, runs) .- rand(rng, runs)) ./ runs for _ in 1:inputs)

wave(a::Real, b::Real)::Float64 = sin(4a) + b^2

const X = latin(Xoshiro(1), 30, 2)
const A, B = X[:, 1], X[:, 2]
const Y = wave.(A, B)
const NEW = 0.1 .+ 0.8 .* rand(Xoshiro(2), 7, 2)
const ALLOY = repeat(["steel", "brass", "tin"], 10)
const SHIFT = Dict("steel" => 0.0, "brass" => 1.0, "tin" => -0.5)

const UNNAMED = fit(X, Y)
const NAMED = fit((a = A, b = B), (height = Y,))
const SEVERAL = fit((a = A, b = B), (u = Y, v = 1000 .* Y, w = cos.(5 .* B)))
const MIXED = fit((a = A, alloy = ALLOY), sin.(4 .* A) .+ getindex.(Ref(SHIFT), ALLOY))

"Test that `call()` is refused with this `kind` and a message that holds `text`."
function refused(call::Function, kind::Symbol, text::String)
    error = (@test_throws GPEmuError call()).value
    @test error.kind == kind
    @test occursin(text, error.message)
end

shown(value)::String = repr(MIME"text/plain"(), value)

"The command for a fresh Julia process with this environment."
julia(arguments::String...)::Cmd =
    `$(Base.julia_cmd()) --startup-file=no --project=$(Base.active_project()) $arguments`

@testset verbose = true "GPEmu" begin
    @testset "the package" begin
        @test isempty(detect_ambiguities(GPEmu))
        @test isempty(detect_unbound_args(GPEmu))
        @test all(name -> haskey(Docs.meta(GPEmu), Docs.Binding(GPEmu, name)), names(GPEmu))
    end
    @testset "$suite" for suite in (isempty(ARGS) ? [SUITES; CHECKOUT_SUITES] : ARGS)
        include("$suite.jl")
    end
end
