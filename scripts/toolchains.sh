# shellcheck shell=bash
# Sourced after setup.sh. Finds the tools of other languages: the user's own where they exist, else conda-forge's.

# Prints the folder of programs of a conda-forge environment, which it makes if need be.
conda_programs() {
    local prefix="${XDG_CACHE_HOME:-$HOME/.cache}/ridge/$1"
    if [[ ! -x $prefix/bin/$2 ]]; then
        command -v micromamba >/dev/null || { echo "Install $1, or micromamba for this script to fetch it with." >&2 && return 1; }
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:3}" >&2
    fi
    echo "$prefix/bin"
}

# Prints a PATH whose Rust builds for WebAssembly.
wasm_path() {
    local programs target=wasm32-unknown-unknown
    if [[ ! -d $(rustc --print target-libdir --target $target) ]]; then
        if command -v micromamba >/dev/null; then
            programs=$(conda_programs rust-for-wasm cargo rust=1.96.0 rust-std-$target=1.96.0) || return
        else
            rustup target add $target >&2 || return
        fi
    fi
    echo "${programs:+$programs:}$PATH"
}

# Builds packages into target/wasm/wasm32-unknown-unknown/web.
build_wasm() {
    local path
    path=$(wasm_path)
    PATH=$path cargo build --locked --profile web --target wasm32-unknown-unknown --target-dir target/wasm \
        --lib --no-default-features "$@"
}

need_dart() {
    command -v dart >/dev/null && return
    local programs
    programs=$(conda_programs dart dart dart-sdk)
    PATH=$PATH:$programs
    # The analyser reads this file, which conda-forge's package leaves out.
    [[ -f $programs/../version ]] || dart --version | cut -d ' ' -f 4 >"$programs/../version"
}

need_node() {
    command -v npm >/dev/null || install_packages nodejs npm
}

# All that scripts/test-bindings uses.
need_binding_tools() {
    install_packages chromium cmake g++ make valgrind
    need_node
    need_dart
    wasm_path >/dev/null
}
