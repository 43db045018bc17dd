#!/usr/bin/env bash
# Release the source tree as it stands, install it in each supported way, and use it from outside.
set -uo pipefail
cd "$(dirname "$0")/../.." || exit
source tests/scripts/tap.sh
source tests/install/routes.sh
source tests/install/debian.sh
source tests/install/growth.sh
source tests/install/interface.sh
source tests/install/manual.sh
source tests/install/musl.sh
source tests/install/openmp.sh

# check_with PROGRAM NAME COMMAND...: skipped if the optional PROGRAM is missing.
check_with() {
    if command -v "$1" >/dev/null; then
        check "${@:2}"
    else
        skip "$2" "needs $1"
    fi
}

check "meson dist makes an archive" quietly makes_archive
check "the archive builds and installs" quietly installs_from_archive
if ((failures > 0)); then
    finish
    exit
fi

check_openmp
check "pkg-config: shared" links_shared "$prefix/lib"
check "pkg-config: static, with liburcu shared" links_static "$prefix/lib"
check "pkg-config --static names all that libskua.a needs" links_by_private_fields
check "pkg-config --static serves a wholly static program" links_wholly_static
check "pkg-config: ThreadSanitizer" links_sanitized "$prefix/lib"
check "pkg-config: a build that is not installed" links_uninstalled
check_with cmake "CMake and skua-omp find an installation that has been moved" quietly cmake_finds_moved_prefix
check "Meson finds the installation, shared and static, with liburcu shared" quietly meson_finds_installation
check "Meson builds a wrap, shared and static, with only ck and liburcu" quietly builds_as_subproject
check_debian_packages
check_musl
check_growth

for linking in skua-static "skua-static -flto" "skua-static -Wl,--gc-sections" skua-tsan; do
    read -ra words <<<"$linking"
    check_with dtrace "a program's probes and Skua's share a base: $linking" links_with_own_probes "${words[@]}"
done

check "the SONAME is the one that the Debian package is named for" has_soname
check "the shared library exports only versioned skua_ names" exports_only_versioned_names
check "the static libraries define the same names, and no others" archives_define_the_same_names
check "the headers, the symbol map and the library have the same names" map_lists_the_declared_names
if [[ -e packaging/abi/$(uname -m).abi ]]; then
    check_with abidiff "the ABI is the recorded one" scripts/abi check "$prefix/lib/libskua.so"
else
    skip "the ABI is the recorded one" "there is no record for $(uname -m)"
fi
check "a status may be ignored only where skua(7) says so" statuses_must_be_checked
check "each struct can grow, or skua(7) says why not" structs_grow_or_are_called_frozen
check "no struct that can grow ends in padding" growing_structs_end_without_padding
for compiler in gcc clang; do
    for standard in c11 c2x c++17; do
        check "each header stands alone: $compiler, $standard" headers_stand_alone $compiler $standard
    done
    check "skua.hpp compiles cleanly: $compiler" cpp_header_is_clean $compiler c++20
done

check_with doxygen "each public function has a manual page" functions_have_pages
check_with doxygen "skua(7) leads to each topic, and to nothing missing" overview_matches_pages
check_with man "the manual renders without warnings" pages_render
check "the program in skua(7) runs" overview_example_runs

finish
