# shellcheck shell=bash
# The Debian packages that the scripts need, and their installation.

library_packages=(gcc libc6-dev meson ninja-build pkgconf libck-dev liburcu-dev)
demo_packages=("${library_packages[@]}" libjansson-dev libssl-dev)
peer_packages=(g++ libtbb-dev libomp-dev libpthreadpool-dev libglib2.0-dev libuv1-dev
    libhwy-dev libips4o-dev default-jdk-headless cargo librust-rayon-dev)
page_packages=(python3 python3-matplotlib)
adapter_packages=(libfftw3-dev libjxl-dev libmpich-dev mpich iproute2 python3)
example_packages=(zlib1g-dev libssl-dev libuv1-dev libopenblas-serial-dev pigz time)
packaging_packages=(abigail-tools build-essential cmake debhelper doxygen git man-db musl-tools
    xz-utils)
observe_packages=(systemtap-sdt-dev)
hostile_packages=(valgrind gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
lint_packages=(clang clang-format clang-tidy shellcheck mypy rustfmt rust-clippy)
test_packages=(libcriterion-dev libclang-rt-dev relacy-dev default-jdk-headless jq)
openmp_packages=(gfortran gettext sox)

# install_packages PACKAGE...: silent, and needs no privileges, when all are there.
install_packages() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so nothing will be installed. Install your system's versions of:"
        echo "  $*"
        return
    fi

    local package missing=()
    for package; do
        dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
            grep -x installed >/dev/null || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing missing packages: ${missing[*]}"
    # One unreachable source fails the update, although the others may have all that we need.
    "${apt[@]}" update || echo "Could not update every package list; trying with those at hand."
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null ||
        die "could not install: ${missing[*]}"
}

# unpack_packages ROOT ARCHITECTURE PACKAGE...: with an apt state of its own, so that the system
# stays as it is. It needs no privileges.
unpack_packages() {
    local root=$1 state=$1/apt package
    [[ -e $root/unpacked ]] && return
    mkdir -p "$state/lists/partial" "$state/cache"
    : >"$state/status"
    local apt=(apt-get -qq -o APT::Architecture="$2" -o APT::Architectures="$2"
        -o Dir::State="$state" -o Dir::State::Lists="$state/lists"
        -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache"
        -o Acquire::Languages=none -o APT::Sandbox::User="$(id --user --name)")
    "${apt[@]}" update && (cd "$state" && "${apt[@]}" download "${@:3}") || return
    for package in "$state"/*.deb; do
        dpkg-deb --extract "$package" "$root" || return
    done
    rm -rf "$state"
    : >"$root/unpacked"
}

# provide_promtool FOLDER. Installing its package would start a Prometheus server.
provide_promtool() {
    local root
    command -v promtool >/dev/null && return
    root=$(realpath --canonicalize-missing "$1")
    unpack_packages "$root" "$(dpkg --print-architecture)" prometheus || return
    PATH+=:$root/usr/bin
}

# provide_long_openmp_packages FOLDER. Installing this OpenBLAS would change the system's BLAS.
provide_long_openmp_packages() {
    local root
    root=$(realpath --canonicalize-missing "$1")
    install_packages "gcc-$(gcc -dumpversion)-source" graphicsmagick fasttree xgboost
    unpack_packages "$root" "$(dpkg --print-architecture)" libopenblas0-openmp || return
    OPENBLAS_FOLDER=$root/usr/lib/$(gcc -print-multiarch)/openblas-openmp
    export OPENBLAS_FOLDER
}

install_demo_packages() {
    install_packages "${demo_packages[@]}"
}

install_bench_packages() {
    install_packages "${demo_packages[@]}" "${peer_packages[@]}" "${page_packages[@]}" \
        "${example_packages[@]}" libfftw3-dev libjxl-dev clang jq
}

install_developer_packages() {
    install_packages "${demo_packages[@]}" "${peer_packages[@]}" "${lint_packages[@]}" \
        "${adapter_packages[@]}" "${test_packages[@]}" "${example_packages[@]}" \
        "${observe_packages[@]}" "${page_packages[@]}" "${openmp_packages[@]}" \
        "${packaging_packages[@]}" "${hostile_packages[@]}"
}
