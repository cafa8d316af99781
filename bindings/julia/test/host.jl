@testset "a model is a value" begin
    for model in (NAMED, SEVERAL, MIXED)
        x, stream = GPEmu.runs(model).x, IOBuffer()
        serialize(stream, (; model, after = 7))
        revived = deserialize(seekstart(stream))
        @test typeof(revived.model) == typeof(model) && revived.after == 7
        @test predict(revived.model, x) == predict(model, x)
    end
    copied = deepcopy([fit(X, Y)])
    GC.gc()
    @test only(copied)(NEW) == UNNAMED(NEW)
    finalize(only(copied))
    @test_throws GPEmuError only(copied)([0.5, 0.5])
end

@testset "files" begin
    mktempdir() do directory
        path = joinpath(directory, "modèle 1.json")
        GPEmu.save(path, MIXED)
        @test read(path) == GPEmu.to_bytes(MIXED)
        serialize(path * ".jls", MIXED)
        code = """using GPEmu, Serialization
                  print(GPEmu.load(ARGS[1])((0.3, :tin)), " ", deserialize(ARGS[1] * ".jls")((0.3, :tin)))"""
        @test parse.(Float64, split(readchomp(julia("-O0", "-e", code, path)))) == fill(MIXED((0.3, :tin)), 2)
        write(path, replace(read(path, String), r"\"version\":\d+" => "\"version\":99"))
        refused(() -> GPEmu.load(path), :format, "newer")
        write(path, read(path)[1:200])
        refused(() -> GPEmu.load(path), :format, "")
        refused(() -> GPEmu.load(joinpath(directory, "absent")), :io, "absent")
        refused(() -> GPEmu.save(joinpath(directory, "absent", "model"), MIXED), :io, "absent")
    end
end

@testset "threads, Ctrl-C and memory, in a process of their own" begin
    open(julia("--threads=10", "--gcthreads=1", "-O0", joinpath(@__DIR__, "process.jl"))) do child
        @test readline(child) == "threads agree: true"
        # In MB: many points, many small models and failures, and then large models.
        for limit in (100, 20, 1000)
            @test parse(Float64, readline(child)) < limit
        end
        @test readline(child) == "fitting"
        sleep(0.5)
        kill(child, Base.SIGINT)
        @test readline(child) == "InterruptException()"
        @test readline(child) == "fits as before: true"
    end
end
