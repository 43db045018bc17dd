# shellcheck shell=bash
# A cross build for AArch64, run under qemu-user. It checks the build, and not the memory ordering.

# unpack_arm64_packages ROOT PACKAGE...: with an apt state of its own, so that the system's
# architectures stay as they are. It needs no privileges.
unpack_arm64_packages() {
    local root=$1 state=$1/apt package
    [[ -e $root/unpacked ]] && return
    mkdir -p "$state/lists/partial" "$state/cache"
    : >"$state/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State="$state" -o Dir::State::Lists="$state/lists"
        -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache"
        -o Acquire::Languages=none -o APT::Sandbox::User="$(id --user --name)")
    "${apt[@]}" update && (cd "$state" && "${apt[@]}" download "${@:2}") || return
    for package in "$state"/*.deb; do
        dpkg-deb --extract "$package" "$root" || return
    done
    rm -rf "$state"
    : >"$root/unpacked"
}

# configure_aarch64 ROOT: ROOT is a folder for the libraries of the target.
configure_aarch64() {
    local root libraries
    root=$(realpath --canonicalize-missing "$1")
    libraries=$root/usr/lib/aarch64-linux-gnu
    unpack_arm64_packages "$root" libck0 libck-dev liburcu8 liburcu-dev || return
    cat >"$root/cross.ini" <<END
[binaries]
c = 'aarch64-linux-gnu-gcc'
ar = 'aarch64-linux-gnu-ar'
objcopy = 'aarch64-linux-gnu-objcopy'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu', '-E', 'LD_LIBRARY_PATH=$libraries']

[properties]
sys_root = '$root'
pkg_config_libdir = '$libraries/pkgconfig'

[built-in options]
c_args = ['-I$root/usr/include', '-I$root/usr/include/aarch64-linux-gnu']
c_link_args = ['-L$libraries', '-Wl,-rpath-link,$libraries']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
    configure aarch64 --cross-file "$root/cross.ini" -Dwerror=true -Dexamples=disabled \
        -Dbench=disabled -Dtsan=disabled
}
