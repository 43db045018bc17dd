# shellcheck shell=bash
# Sourced by install.sh: the installed symbols, structs and headers.

: "${scratch:?}" "${prefix:?}"

has_soname() {
    local major=${version:?}
    [[ $(readelf --dynamic "$prefix/lib/libskua.so") == *"soname: [libskua.so.${major%%.*}]"* ]]
}

# defined_names NM_ARGUMENT...: those that a program can link to, without the version nodes.
# A name with a dot in it is the toolchain's, and no program can have it.
defined_names() {
    nm --extern-only --defined-only --format=posix "$@" |
        awk 'NF > 1 && $2 != "A" && $1 !~ /\./ { print $1 }'
}

exported_names() {
    defined_names --dynamic --without-symbol-versions "$prefix/lib/libskua.so" | sort
}

exports_only_versioned_names() {
    local names
    names=$(defined_names --dynamic "$prefix/lib/libskua.so") &&
        ! grep -Ev '^skua_\w+@@?SKUA_' <<<"$names"
}

archives_define_the_same_names() {
    diff <(exported_names) <(defined_names "$prefix/lib/libskua.a" | sort) &&
        diff <(exported_names) <(defined_names "$prefix/lib/libskua-tsan.a" | sort)
}

# declared_functions extern|static: as the compiler sees them in skua.h.
declared_functions() {
    gcc -fsyntax-only -I"$prefix/include" -aux-info "$scratch/declared" -x c "$prefix/include/skua.h" &&
        sed -En "s/^[^ ]+ [^ ]+ \*\/ $1 [^(]*\b(skua_\w+) \(.*/\1/p" "$scratch/declared" | sort -u
}

declared_functions_are_exported() {
    local declared
    declared=$(declared_functions extern) && ! grep -Fxvf <(exported_names) <<<"$declared"
}

# skua(7) says which statuses may be ignored. Ignoring any other must draw a warning.
statuses_must_be_checked() {
    local settings='pool_resize|pool_set_\w+' reports='write_\w+|trace_flush|trace_stop'
    local waits='future_get|wait_\w+|await_\w+|sleep' declarations
    local optional="skua_($settings|$reports|$waits|pool_destroy)\("
    declarations=$(grep -Pzoh '\nSKUA_[\w ]*\bskua_status\s+skua_\w+\(' "$prefix"/include/skua/*.h |
        tr '\n\0' ' \n') &&
        [[ $declarations == *skua_scan* ]] &&
        diff <(grep -v SKUA_MUST_CHECK <<<"$declarations") <(grep -E "$optional" <<<"$declarations")
}

# A struct's size_ tells the library which fields a program knows. A field that was later put in
# tail padding would lie within the old size, and be read from bytes that nobody had set.
growing_structs_end_in_a_field() {
    local structs padding
    structs=$(awk '/^typedef struct/ { name = $3 } / size_;/ { print name }' "$prefix"/include/skua/*.h) &&
        [[ $structs == *skua_config* ]] &&
        padding=$(clang -fsyntax-only -Wpadded -I"$prefix/include" -x c - 2>&1 < <(
            echo '#include <skua.h>'
            for name in $structs; do echo "char size_of_${name}[sizeof($name)];"; done
        )) &&
        ! grep -F 'padding size of' <<<"$padding" | grep -Fwf <(echo "$structs")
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
