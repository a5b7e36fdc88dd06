# Shell functions for whatever builds for another operating system or processor. Source it after bare.sh.

# install_packages DEBIAN_PACKAGES...
install_packages() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) != "$#" ]] || return 0
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "$@"
}

# install_std TARGET
# Where rustup cannot fetch the target, conda-forge has the same build of its standard library.
install_std() {
    local version sysroot variable=CARGO_TARGET_${1//-/_}_RUSTFLAGS
    version=$(rustc --version | cut -d' ' -f2)
    sysroot=$FERRITE_ROOT/target/rust-std-$version-$1
    if [[ ! -d $sysroot ]]; then
        has_target "$1" || timeout 120 rustup target add "$1" >/dev/null 2>&1 && return
        micromamba create -q -y -p "$sysroot" -c conda-forge --no-deps "rust-std-$1=$version"
    fi
    export "${variable^^}=--sysroot=$sysroot"
}

# cross_build TARGET DIRECTORY CARGO_ARGUMENTS...
# Builds programs and tests, and links each into the directory under its plain name.
cross_build() {
    local target=$1 directory=$2 path name
    shift 2
    cargo build --locked --target "$target" --message-format=json-render-diagnostics "$@" |
        sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' | while read -r path; do
        name=$(basename "$path" | sed -E 's/-[0-9a-f]{16}//')
        ln -sf "$path" "$directory/$name"
    done
}
