"""
Gaussian-process (kriging) emulators of expensive simulators.

```julia
model = GPEmu.fit(x, y)
mean, sd = predict(model, points)
leave_one_out(model)
sensitivity(model)
```

[`GPEmu.options`](@ref) lists the keywords that the library takes. The names that other packages
also use are not exported: `fit`, `describe`, `runs`, `likelihood`, `save`, `load`, `options` and `version`.
"""
module GPEmu

using Libdl: dlext
using LinearAlgebra: Adjoint, Transpose
using Printf: @sprintf
using Random: AbstractRNG, default_rng
import Serialization

export GPEmuError
export predict, predict_gradient, covariance, simulate, outside
export leave_one_out, cross_validate, validate, sensitivity, effects, propagate, calibrate
export design, suggest, update
export textplot

include("library.jl")
include("progress.jl")
include("report.jl")
include("model.jl")
include("tables.jl")
include("options.jl")
include("distributions.jl")
include("named.jl")
include("fit.jl")
include("predict.jl")
include("point.jl")
include("analysis.jl")
include("study.jl")
include("propagate.jl")
include("calibrate.jl")
include("show.jl")
include("canvas.jl")
include("plots.jl")

function __init__()
    global libgpemu = joinpath(pkgdir(GPEmu), "deps", "libgpemu.$dlext")
    isfile(libgpemu) || error("GPEmu's library is not built: run `import Pkg; Pkg.build(\"GPEmu\")`.")
    atexit(() -> EXITING[] = true)
end

precompile(fit, (Matrix{Float64}, Vector{Float64}))
precompile(predict, (Model{1}, Matrix{Float64}))
foreach(call -> precompile(call, (Model{1},)), (describe, leave_one_out, sensitivity))

end
