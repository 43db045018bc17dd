# shellcheck shell=bash
# Sourced by the tests of macros, which set $compiler and $language, and run in the source root.

export LC_ALL=C

declare -A standards=([c]=c11 [c++]=c++17)
declare -A drivers=([gcc c]=gcc [gcc c++]=g++ [clang c]=clang [clang c++]=clang++)

# compile ARGUMENT...: by $compiler, as $language.
# shellcheck disable=SC2154
compile() {
    "${drivers[$compiler $language]}" -x "$language" -std="${standards[$language]}" -Iinclude "$@"
}
