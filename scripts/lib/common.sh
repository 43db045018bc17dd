# shellcheck shell=bash
# Sourced by every script. It moves to the top of the source tree.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
source scripts/lib/packages.sh

# Each configuration has a folder in here.
builds=${SKUA_BUILD_DIR:-build-scripts}

strict_warnings=(
    -Wconversion -Wformat=2 -Wimplicit-fallthrough -Wmissing-prototypes
    -Wpointer-arith -Wshadow -Wstrict-prototypes -Wundef
)

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# configure NAME OPTION...: set up $builds/NAME, or bring it up to date. Quiet unless it fails.
configure() {
    local folder=$builds/$1 options=("${@:2}") output
    local record=$folder/script-options.txt
    if [[ -e $record && $(<"$record") == "${options[*]}" ]]; then
        options+=(--reconfigure)
    elif [[ -d $folder/meson-private ]]; then
        rm -rf "$folder" # --reconfigure would keep the old compiler flags
    fi
    output=$(meson setup "$folder" "${options[@]}" 2>&1) || {
        echo "$output" >&2
        return 1
    }
    echo "${*:2}" >"$record"
}

# configure_strictly NAME gcc|clang OPTION...: configure, with many warnings, all of them errors.
# Line tables are enough for a sanitizer's report, and compile faster than full debug information.
configure_strictly() {
    local -A cxx=([gcc]=g++ [clang]=clang++)
    CC=$2 CXX=${cxx[$2]} configure "$1" -Dwerror=true -Ddebug=false \
        -Dc_args="-g1 ${strict_warnings[*]}" -Dcpp_args=-g1 -Dtests=enabled -Dexamples=enabled "${@:3}"
}
