# shellcheck shell=bash
# Sourced by install.sh: this release beside a later one, in which every struct has gained a field.

grown=${scratch:?}/grown

# As CONTRIBUTING.md says: the field takes its bytes from the front of reserved_.
builds_with_grown_structs() {
    cp -r "$scratch/skua-${version:?}" "$grown" &&
        sed -Ei 's/uint32_t reserved_\[(\w+)\];/uint32_t added; uint32_t reserved_[\1 - 1];/' \
            "$grown"/include/skua/*.h &&
        meson setup "$grown/build" "$grown" -Dauto_features=disabled --buildtype=plain &&
        ninja -C "$grown/build"
}

# growth_runs LIBDIR ARGUMENT COMPILER_OPTION...
growth_runs() {
    compile "-L${prefix:?}/lib -lskua" -O0 -Itests "${@:3}" tests/install/growth.c tests/support/check.c &&
        LD_LIBRARY_PATH=$1 timeout 60 "${program:?}" "$2"
}

check_growth() {
    local later=$grown/build/packaging newer=(-DNEWER -I"$grown/include" -w)
    check "growth: the library builds with a new field in each struct" quietly builds_with_grown_structs
    check "growth: that library serves today's programs" growth_runs "$later" served -I"$prefix/include"
    check "growth: it serves a program that sets the new fields" growth_runs "$later" served "${newer[@]}"
    check "growth: today's library refuses them, or is safe without" growth_runs "$prefix/lib" refused "${newer[@]}"
}
