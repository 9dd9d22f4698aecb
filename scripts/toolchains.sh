# shellcheck shell=bash
# Sourced after setup.sh. Finds the tools of other languages: the user's own where they exist, else conda-forge's.

# Prints the folder of a conda-forge environment, given its name, a file in it and its packages. It is made if need be.
conda_prefix() {
    local prefix="${XDG_CACHE_HOME:-$HOME/.cache}/ridge/$1"
    if [[ ! -e $prefix/$2 ]]; then
        command -v micromamba >/dev/null || { echo "Install $1, or micromamba for this script to fetch it with." >&2 && return 1; }
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:3}" >&2
    fi
    echo "$prefix"
}

need_wasm_target() {
    local target=wasm32-unknown-unknown
    [[ -d $(rustc --print target-libdir --target $target) ]] || rustup target add $target >&2
}

# Builds packages into target/wasm/wasm32-unknown-unknown/web.
build_wasm() {
    need_wasm_target
    cargo build --locked --profile web --target wasm32-unknown-unknown --target-dir target/wasm \
        --lib --no-default-features "$@"
}

need_dart() {
    command -v dart >/dev/null && return
    local programs
    programs=$(conda_prefix dart bin/dart dart-sdk)/bin
    PATH=$PATH:$programs
    # The analyser reads this file, which conda-forge's package leaves out.
    [[ -f $programs/../version ]] || dart --version | cut -d ' ' -f 4 >"$programs/../version"
}

need_node() {
    local version programs
    version=$(node --version 2>/dev/null) || version=v0
    version=${version#v}
    ((${version%%.*} >= 26)) && return
    programs=$(conda_prefix node bin/node 'nodejs>=26')/bin
    PATH=$programs:$PATH
}

# All that scripts/test-bindings uses.
need_binding_tools() {
    install_packages chromium cmake g++ make valgrind
    need_node
    need_dart
    need_wasm_target
}
