# shellcheck shell=bash
# Sourced by install.sh: the Debian packages.

debs=${scratch:?}/debs
package_names=(libskua1 libskua-dev skua-omp)

# Optimising takes most of the time, and the archive's own build has checked it.
builds_packages() {
    [[ ${SKUA_TEST_LONG:-} == 1 ]] || local -x DEB_BUILD_OPTIONS=noopt
    mkdir "$debs" && tar -C "$debs" -xf "${archive:?}" || return
    (cd "$debs/skua-${version:?}" &&
        [[ $(dpkg-parsechangelog --show-field Version) == "$version"-* ]] &&
        dpkg-buildpackage --build=binary --no-sign)
}

# serves_programs ROOT: the packages' files are under ROOT.
serves_programs() {
    local libdir
    libdir=$1/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
    local relocate=--define-variable=prefix=$1/usr
    links_shared "$libdir" "$relocate" &&
        links_static "$libdir" "$relocate" &&
        links_sanitized "$libdir" "$relocate" &&
        serves_openmp_programs "$1" &&
        builds_with_cmake -DCMAKE_PREFIX_PATH="$1/usr"
}

unpacked_packages_work() {
    local name
    for name in "${package_names[@]}"; do
        dpkg-deb --extract "$debs/$name"_*.deb "$debs/root" || return
    done
    [[ -e $debs/root/usr/share/man/man3/skua_for.3.gz ]] && serves_programs "$debs/root"
}

# In a subshell, whose trap removes the packages however it ends.
installed_packages_work() (
    trap 'dpkg --purge "${package_names[@]}" || exit 1' EXIT
    dpkg --install "$debs"/{libskua1,libskua-dev,skua-omp}_*.deb &&
        ! dpkg-query --control-list skua-omp | grep -Ex 'shlibs|symbols|triggers' &&
        serves_programs "" &&
        compile "$(pkg-config --cflags --libs skua)" "${consumer:?}/consumer.c" &&
        gives_right_answers "${program:?}"
)

is_known_to_dpkg() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>/dev/null |
        grep -vx not-installed >/dev/null
    return "${PIPESTATUS[1]}"
}

check_debian_packages() {
    local installing="Debian: the packages work once installed by dpkg"
    if ! command -v dh >/dev/null; then
        skip "Debian: the packages" "needs debhelper"
        return
    fi
    check "Debian: the packages build from the archive" quietly builds_packages
    check "Debian: the packages work when unpacked" quietly unpacked_packages_work
    if ((EUID != 0)); then
        skip "$installing" "needs root"
    elif is_known_to_dpkg "${package_names[@]}"; then
        skip "$installing" "it would replace this system's Skua"
    else
        check "$installing" quietly installed_packages_work
    fi
}
