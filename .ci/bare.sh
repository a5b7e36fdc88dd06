# Shell functions for whatever builds or boots a program with no operating system. Source it.

FERRITE_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
readonly FERRITE_ROOT
# A micro:bit with 1 MiB of flash and 128 KiB of RAM.
readonly QEMU_CORTEX_M0=(qemu-system-arm -M microbit -semihosting-config enable=on,target=native
    -global nrf51-soc.flash-size=$((1 << 20)) -global nrf51-soc.sram-size=$((128 << 10)))

fail() {
    echo "error: $*" >&2
    exit 1
}

# need PROGRAM PACKAGES...
need() {
    command -v "$1" >/dev/null ||
        fail "$1 is missing. On Debian or Ubuntu: apt-get install --no-install-recommends ${*:2}"
}

has_target() {
    [[ -d $(rustc --print target-libdir --target "$1") ]]
}

# Where rustup cannot fetch a target, its core and alloc are built from conda-forge's rust-src.
install_target() {
    has_target "$1" || timeout 120 rustup target add "$1" >/dev/null 2>&1 && return
    local version prefix
    version=$(rustc --version | cut -d' ' -f2)
    prefix=$FERRITE_ROOT/target/rust-src-$version
    export FERRITE_RUST_SRC=$prefix/lib/rustlib/src/rust/library
    [[ -d $FERRITE_RUST_SRC ]] || micromamba create -q -y -p "$prefix" -c conda-forge --no-deps "rust-src=$version"
}

# bare_cargo TARGET SUBCOMMAND ARGUMENTS...
# Without the target, it builds core and alloc from the `library` directory in FERRITE_RUST_SRC.
bare_cargo() {
    local target=$1 subcommand=$2
    shift 2
    if has_target "$target"; then
        cargo "$subcommand" --target "$target" "$@"
    elif [[ -d ${FERRITE_RUST_SRC:-} ]]; then
        RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$FERRITE_RUST_SRC \
            cargo "$subcommand" --target "$target" -Zbuild-std=core,alloc "$@"
    else
        fail "the Rust target $target is missing. Get it with: rustup target add $target"
    fi
}

# The bytes of an ELF file that a machine has to store: code, constants and initial data.
image_size() {
    need size binutils
    size "$1" | awk 'NR == 2 { print $1 + $2 }'
}

# check_budget WHAT BYTES BUDGET_KIB
check_budget() {
    echo "$1: $2 bytes, of a budget of $(($3 * 1024))"
    (($2 <= $3 * 1024)) || fail "$1 is over its budget by $(($2 - $3 * 1024)) bytes"
}
