# Sourced by the scripts of this checkout. It sets $root, and $tools for what they install.
set -eu

root=$(cd "$(dirname "$0")" && pwd -P)
until [ -f "$root/scripts/common.sh" ]; do root=$(cd "$root/.." && pwd); done
tools=$root/.tools

say() { echo "gpemu: $*" >&2; }

die() {
    say "$*"
    exit 1
}

have() { command -v "$1" >/dev/null; }

# quietly COMMAND...: shows the command's output only if it fails.
quietly() (
    output=$("$@" 2>&1) || die "failed: $*
$output"
)

# apt_install PACKAGE...: installs those of the Debian packages that are missing.
apt_install() (
    have apt-get || die "please install what Debian calls: $*"
    missing=
    for package; do
        dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    say "installing system packages with apt-get:$missing"
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends $missing >/dev/null
)

# conda_install NAME PACKAGE...: installs conda-forge packages in $tools/NAME, once.
conda_install() (
    prefix=$tools/$1
    shift
    [ ! -s "$prefix/conda-meta/history" ] || return 0
    have micromamba || die "please install $*, or micromamba so that this script can"
    say "installing $* from conda-forge in $prefix"
    micromamba create --yes --quiet --root-prefix "$tools/mamba" --prefix "$prefix" \
        --override-channels --channel conda-forge "$@" >&2
)

# pip_install NAME REQUIREMENT...: installs in the virtual environment $tools/NAME, once.
pip_install() (
    venv=$tools/$1
    shift
    ! grep -qsxF -e "$*" "$venv/installed" || return 0
    say "installing $* with pip in $venv"
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2
    echo "$*" >>"$venv/installed"
)

need_cmake() {
    have make || apt_install make
    have c++ || apt_install g++
    have cmake || { pip_install cmake cmake && PATH=$tools/cmake/bin:$PATH; }
}

need_julia() { have julia || { conda_install julia 'julia=1.12' && PATH=$tools/julia/bin:$PATH; }; }

# use_depot FOLDER: leaves the user's own Julia depot alone. Pkg downloads a registry unless it has
# one, though the package needs none.
use_depot() {
    mkdir -p "$1/registries/Empty"
    printf 'name = "Empty"\nuuid = "5f1c0a0e-6f0b-4c63-9d55-0c2f4f1de7a1"\n[packages]\n' \
        >"$1/registries/Empty/Registry.toml"
    export JULIA_DEPOT_PATH="$1:" JULIA_PKG_SERVER=
}

# Starts an install check. It moves to $scratch, an empty folder outside the checkout that is
# removed on exit, and makes $snapshot there: a git repository of the checkout's present files,
# to install from and then delete. Builds reuse this checkout's MKL and compiled dependencies.
enter_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    snapshot=$scratch/gpemu
    mkdir "$snapshot"
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -C "$snapshot" -xf -
    git -C "$snapshot" init --quiet --initial-branch main
    git -C "$snapshot" add --all
    git -C "$snapshot" -c user.name=gpemu -c user.email=gpemu@example.invalid \
        -c commit.gpgsign=false commit --quiet --message Snapshot

    export MKLROOT="${MKLROOT:-$tools/mkl}"
    # A copy, because cargo cannot tell the snapshot's library from the checkout's own.
    export CARGO_BUILD_BUILD_DIR="$root/target/install-checks"
    if [ ! -d "$CARGO_BUILD_BUILD_DIR" ]; then
        mkdir "$CARGO_BUILD_BUILD_DIR"
        cp -a "$root/target/release" "$CARGO_BUILD_BUILD_DIR"
    fi
    # Optimising the crate would take most of the time of the checks that compile it.
    mkdir "$scratch/.cargo" "$scratch/tmp"
    printf '[profile.release.package.gpemu]\nopt-level = 0\n' >"$scratch/.cargo/config.toml"
    export TMPDIR="$scratch/tmp"
    cd "$scratch"
}

# Within an install check, makes `cargo build` hand over this checkout's library. A route that starts
# from the whole repository would only repeat a compilation that the suite "install" has checked.
skip_compiling() {
    mkdir "$scratch/bin"
    cat >"$scratch/bin/cargo" <<END
#!/bin/sh
[ "\$1" = build ] || exec "$(command -v cargo)" "\$@"
test -f src/lib.rs && mkdir -p "\$CARGO_TARGET_DIR/release" &&
    cp "$root/target/release/libgpemu.so" "\$CARGO_TARGET_DIR/release"
END
    chmod +x "$scratch/bin/cargo"
    PATH=$scratch/bin:$PATH
}

# check_jet_engine COMMAND...: fails unless the command prints JMP's first theta, 65.40.
check_jet_engine() (
    output=$("$@") || die "failed: $*"
    echo "$output" | grep -Eq '65\.(39|4[01]?)' || die "$* printed no theta of 65.40: $output"
)
