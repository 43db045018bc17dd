# shellcheck shell=bash
# A cross build for AArch64, run under qemu-user. It checks the build, and not the memory ordering.

# configure_aarch64 ROOT: ROOT is a folder for the libraries of the target.
configure_aarch64() {
    local root libraries
    root=$(realpath --canonicalize-missing "$1")
    libraries=$root/usr/lib/aarch64-linux-gnu
    unpack_packages "$root" arm64 libck0 libck-dev liburcu8 liburcu-dev || return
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
        -Dbench=disabled -Dtsan=disabled -Ddebug=false
}
