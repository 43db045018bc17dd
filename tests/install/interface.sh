# shellcheck shell=bash
# Sourced by install.sh: the installed symbols, structs and headers.

: "${scratch:?}" "${prefix:?}"

has_soname() {
    [[ $(readelf --dynamic "$prefix/lib/libskua.so") =~ soname:\ \[libskua\.so\.([0-9]+)\] ]] &&
        grep -qx "Package: libskua${BASH_REMATCH[1]}" debian/control
}

# defined_names NM_ARGUMENT...: those that a program can link to, without the version nodes.
# A name with a dot in it is the toolchain's, and no program can have it.
defined_names() {
    nm --extern-only --defined-only --format=posix "$@" |
        awk 'NF > 1 && $2 != "A" && $1 !~ /\./ { print $1 }'
}

# All but those that are for the OpenMP library.
public_names() {
    defined_names "$@" | grep -v '^skua_private_' | sort
}

exported_names() {
    public_names --dynamic --without-symbol-versions "$prefix/lib/libskua.so"
}

exports_only_versioned_names() {
    local names
    names=$(defined_names --dynamic "$prefix/lib/libskua.so") &&
        ! grep -Ev '^skua_\w+@@?SKUA_' <<<"$names"
}

archives_define_the_same_names() {
    diff <(exported_names) <(public_names "$prefix/lib/libskua.a") &&
        diff <(exported_names) <(public_names "$prefix/lib/libskua-tsan.a")
}

# declared_functions extern|static: as the compiler sees them in skua.h.
declared_functions() {
    gcc -fsyntax-only -I"$prefix/include" -aux-info "$scratch/declared" -x c "$prefix/include/skua.h" &&
        sed -En "s/^[^ ]+ [^ ]+ \*\/ $1 [^(]*\b(skua_\w+) \(.*/\1/p" "$scratch/declared" | sort -u
}

# Bindings are also given the inline functions of fork/join as symbols.
declared_names() {
    {
        declared_functions extern
        sed -En 's/^extern .* (skua_\w+);$/\1/p' "$prefix"/include/skua/*.h
        printf '%s\n' skua_{spawn,sync,join,flag_is_raised}
    } | sort
}

map_lists_the_declared_names() {
    diff <(declared_names) <(sed -En 's/^ +(skua.*);$/\1/p' packaging/skua.map | sort) &&
        diff <(declared_names) <(exported_names)
}

# skua(7) says which statuses may be ignored. Ignoring any other must draw a warning.
statuses_must_be_checked() {
    local settings='pool_resize|pool_set_\w+' reports='(graph_)?write_\w+|trace_flush|trace_stop'
    local waits='future_get|wait_\w+|await_\w+|sleep' declarations
    local optional="skua_($settings|$reports|$waits|pool_destroy)\("
    declarations=$(grep -Pzoh '\nSKUA_[\w ]*\bskua_status\s+skua_\w+\(' "$prefix"/include/skua/*.h |
        tr '\n\0' ' \n') &&
        [[ $declarations == *skua_scan* ]] &&
        diff <(grep -v SKUA_MUST_CHECK <<<"$declarations") <(grep -E "$optional" <<<"$declarations")
}

# structs_that_end_in PATTERN: the public structs whose last line matches.
structs_that_end_in() {
    awk -v last="$1" '/^typedef/ { is_struct = $2 == "struct" }
        is_struct && /^} skua_.*[^_];$/ && previous ~ last { print substr($2, 1, length($2) - 1) }
        { previous = $0 }' "$prefix"/include/skua/*.h | sort
}

structs_grow_or_are_called_frozen() {
    diff <(comm -23 <(structs_that_end_in .) <(structs_that_end_in reserved_)) \
        <(sed -n '/^These never change/,/^\.PP/p' man/skua.7 | grep -o 'skua_\w*' | sort)
}

# A field that was later put in padding would be read from bytes that no program had set.
growing_structs_end_without_padding() {
    local structs padding
    structs=$(structs_that_end_in reserved_) && [[ $structs == *skua_config* ]] &&
        padding=$(clang -fsyntax-only -Wpadded -I"$prefix/include" -x c - 2>&1 < <(
            echo '#include <skua.h>'
            for name in $structs; do echo "char size_of_${name}[sizeof($name)];"; done
        )) &&
        ! grep -E "padding size of|to align 'reserved_'" <<<"$padding" | grep -Fwf <(echo "$structs")
}

# headers_stand_alone COMPILER STANDARD
headers_stand_alone() {
    local header language=${2%%[0-9]*} units=$scratch/units
    mkdir -p "$units"
    for header in "$prefix"/include/skua.h "$prefix"/include/skua/*.h; do
        printf '#include <%s>\nint main(void) { return 0; }\n' "${header#"$prefix/include/"}" \
            >"$units/${header##*/}"
    done
    "$1" -x "$language" -std="$2" -Wall -Wextra -Wconversion -Wshadow -Wundef -pedantic-errors \
        -Werror -fsyntax-only -I"$prefix/include" "$units"/*
}

# cpp_header_is_clean COMPILER STANDARD. Its templates are checked only where they are used.
cpp_header_is_clean() {
    awk '/^```/ { is_cpp = /cpp/ && !blocks++; next } is_cpp' docs/cpp.md |
        "$1" -x c++ -std="$2" -Wall -Wextra -Wconversion -Wshadow -Wundef -pedantic-errors -Werror \
            -fsyntax-only -I"$prefix/include" -
}
