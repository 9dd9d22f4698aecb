# shellcheck shell=bash
# Sourced by the other scripts. Installs what is missing of a linker, a Vulkan driver, ALSA's headers and Rust.

# Installs those of the given Debian packages that are missing.
install_packages() {
    local package missing=() root=()
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt here. If anything fails, install your system's equivalents of: $*" >&2
        return
    fi
    for package in "$@"; do
        [[ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${root[@]}" apt-get update -qq >&2
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# What winit loads to open a window on X11.
install_window_packages() {
    install_packages libx11-xcb1 libxcursor1 libxi6 libxkbcommon-x11-0 libxrandr2
}

install_packages gcc libasound2-dev libc6-dev libvulkan1 mesa-vulkan-drivers pkg-config

PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
if ! command -v cargo >/dev/null; then
    install_packages ca-certificates curl
    curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path >&2
fi

# Mesa complains on every start without it.
export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}"
