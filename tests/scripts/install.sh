#!/usr/bin/env bash
# Install Skua in a scratch folder as a user would, and build against it by pkg-config alone.
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
cd "$(dirname "$0")/../.." || exit

prefix=$scratch/prefix
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}

installs() {
    meson setup "$scratch/build" --prefix "$prefix" --libdir lib -Dauto_features=disabled &&
        meson install -C "$scratch/build"
} >"$scratch/install.log"

# builds_and_sorts PROGRAM FLAGS: enough lines that other threads take part.
builds_and_sorts() {
    local flags
    read -ra flags <<<"$2"
    cc -O2 examples/psort.c "${flags[@]}" -o "$1" &&
        seq -w 100000 -1 1 | timeout 60 "$1" - | cmp - <(seq -w 100000)
}

needs_shared_skua() {
    [[ $(readelf --dynamic "$1") == *"[libskua.so."* ]]
}

links_shared() {
    builds_and_sorts "$scratch/shared" "$(pkg-config --cflags --libs skua) -Wl,-rpath,$prefix/lib" &&
        needs_shared_skua "$scratch/shared"
}

links_static() {
    local flags
    flags=$(pkg-config --static --cflags --libs skua) &&
        builds_and_sorts "$scratch/static" "${flags/-lskua/-l:libskua.a}" &&
        ! needs_shared_skua "$scratch/static"
}

exports_only_its_own_names() {
    local names
    names=$(nm --dynamic --defined-only --format=just-symbols "$prefix/lib/libskua.so") &&
        ! grep -iv '^skua_' <<<"$names"
}

# headers_stand_alone COMPILER LANGUAGE STANDARD
headers_stand_alone() {
    local header
    for header in "$prefix"/include/skua.h "$prefix"/include/skua/*.h; do
        printf '#include <%s>\nint main(void) { return 0; }\n' "${header#"$prefix/include/"}" |
            "$1" -x "$2" -std="$3" -Wall -Wextra -Wpedantic -Werror -fsyntax-only \
                -I"$prefix/include" - || return
    done
}

check "meson install" installs
((failures == 0)) || cat "$scratch/install.log" >&2
check "a program links to the shared library" links_shared
check "a program links to the static library" links_static
check "the shared library exports only skua_ names" exports_only_its_own_names
check "each header is valid C11" headers_stand_alone cc c c11
check "each header is valid C++17" headers_stand_alone c++ c++ c++17

finish
