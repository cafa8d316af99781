# Puts the shared library beside this file: the one in GPEMU_LIBRARY_DIR, or one built from source.

using Libdl: dlext
import LibGit2
import Pkg

const LIBRARY = Sys.iswindows() ? "gpemu.dll" : "libgpemu.$dlext"
const PACKAGE = dirname(@__DIR__)

install(directory::AbstractString) =
    cp(joinpath(directory, LIBRARY), joinpath(@__DIR__, "libgpemu.$dlext"); force = true, follow_symlinks = true)

function build(crate::AbstractString)
    Sys.iswindows() || return install(readchomp(`sh $(joinpath(crate, "scripts", "build-library"))`))
    run(Cmd(`cargo build --release --lib --target-dir target`; dir = crate))
    return install(joinpath(crate, "target", "release"))
end

"The repository that a registry names for the package, if any does."
function registered_source(uuid::Base.UUID)::Union{String,Nothing}
    for registry in Pkg.Registry.reachable_registries()
        haskey(registry, uuid) || continue
        # Julia 1.13 asks for the registry too.
        info, entry = Pkg.Registry.registry_info, registry[uuid]
        return (applicable(info, entry) ? info(entry) : info(registry, entry)).repo
    end
end

"""
    fetch_crate(directory)

Clone the repository that the package came from, since `Pkg.add` keeps only `bindings/julia` of it.
The tracked branch may have moved on, so take its newest commit that holds this very package.
"""
function fetch_crate(directory::String)::String
    uuid, package = only(entry for entry in Pkg.dependencies() if last(entry).name == "GPEmu")
    source = isnothing(package.git_source) ? registered_source(uuid) : package.git_source
    revision = something(package.git_revision, "HEAD")
    isnothing(source) && error(
        "GPEmu cannot find the source of its library. Install it from the whole gpemu repository, " *
        "or set GPEMU_LIBRARY_DIR to the directory of a built $LIBRARY.",
    )
    repository = LibGit2.clone(source, directory)
    branch = LibGit2.lookup_branch(repository, "origin/$revision", true)
    tip = LibGit2.peel(
        LibGit2.GitCommit,
        isnothing(branch) ? LibGit2.GitObject(repository, revision) : branch,
    )
    history = LibGit2.GitRevWalker(repository)
    LibGit2.push!(history, LibGit2.GitHash(tip))
    for commit in history
        tree = try
            LibGit2.revparseid(repository, "$commit:bindings/julia")
        catch failure
            failure isa LibGit2.GitError ? continue : rethrow()
        end
        if string(tree) == package.tree_hash
            LibGit2.checkout!(repository, string(commit))
            return directory
        end
    end
    error("$source no longer holds this version of GPEmu: run Pkg.update(\"GPEmu\").")
end

let prebuilt = get(ENV, "GPEMU_LIBRARY_DIR", ""), crate = dirname(dirname(PACKAGE))
    if !isempty(prebuilt)
        isfile(joinpath(prebuilt, LIBRARY)) ||
            error("GPEMU_LIBRARY_DIR is $prebuilt, which holds no $LIBRARY. Give an absolute path.")
        install(prebuilt)
    elseif isfile(joinpath(crate, "scripts", "build-library"))
        build(crate)
    else
        mktempdir(build ∘ fetch_crate)
    end
end
