#!/usr/bin/env bash
# Programs that others wrote must give the same bytes on Skua as on the system's libgomp.
# Usage: compare.sh SKUA_OMP PROGRAM... For openblas, OPENBLAS_FOLDER has its OpenMP build.
set -uo pipefail
here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/scripts/tap.sh
source "$here/../../scripts/tap.sh"
skua_omp=$(realpath "$1")

generate() {
    python3 "$here/inputs.py" "$1"
}

# build NAME OPTION...
build() {
    gcc -O1 -I"$here/../.." "$here/$1.c" "$here/../../support/check.c" "${@:2}" -o "$1"
}

# prepare PROGRAM: make its input, and set `command`, which writes its result to standard output.
prepare() {
    case $1 in
    sox)
        command=(sox --multi-threaded -R -V1 -r 44100 -c 4 -b 16 -e signed sound.raw -t raw -
            vol 0.2 highpass 200 rate -v 48000 equalizer 1000 2q 3)
        generate sound
        ;;
    msgmerge) command=(msgmerge --quiet old.po new.pot) && generate messages ;;
    gm) command=(gm convert picture.ppm -blur 0x4 -resize 70% -rotate 10 ppm:-) && generate picture ;;
    fasttreeMP) command=(fasttreeMP -quiet -nopr -nt genes.fa) && generate genes ;;
    xgboost) command=(sh -c 'xgboost table.conf model_out=$$.json >log 2>&1 && cat $$.json') && generate table ;;
    fftw) command=(./fftw) && build fftw -fopenmp -lfftw3_omp -lfftw3 ;;
    openblas)
        command=(./openblas)
        build openblas "${OPENBLAS_FOLDER:?}/libopenblas.so.0" -Wl,-rpath,"$OPENBLAS_FOLDER"
        ;;
    *) return 1 ;;
    esac
}

# The timeline shows that the program did start Skua's threads.
gives_same_bytes() {
    local -x OMP_NUM_THREADS=$1
    rm -f trace*
    OMP_WAIT_POLICY=passive timeout 120 "${command[@]}" >expected && [[ -s expected ]] &&
        SKUA_TRACE=trace.json timeout 120 "$skua_omp" "${command[@]}" >found &&
        cmp expected found && grep -q 'skua-' trace*
}

cd "$scratch" || exit
for program in "${@:2}"; do
    prepare "$program" || command=(false)
    for threads in 2 8; do
        check "$program gives the same bytes with $threads threads" gives_same_bytes $threads
    done
done
finish
