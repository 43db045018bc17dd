#!/usr/bin/env bash
# Talk to examples/hashd, which each test starts for itself. Usage: hashd.sh HASHD HASHD_LOAD
set -uo pipefail
# shellcheck source=tests/scripts/tap.sh
source "$(dirname "$0")/tap.sh"
# shellcheck source=tests/scripts/examples.sh
source "$(dirname "$0")/examples.sh"

hashd=$(realpath "$1")
load=$(realpath "$2")
cd "$scratch" || exit

# From RFC 7914, section 11: "salt passwd" in 1 round, and "NaCl Password" in 80,000.
quick_hash=55ac046e56e3089fec1691c22544b605f94185216dde0465e68b9d57c20dacbc
slow_hash=4ddcd8f60b98be21830cee5ef22701f9641a4418d04c0414aeff08876b34ab56
watchdog=30

# with_server OPTIONS TEST...: run the test with $server, $port, and a connection on descriptor 3.
with_server() {
    (start_server "$1" && "${@:2}")
}

start_server() {
    local options address
    read -ra options <<<"$1"
    exec 4< <(SKUA_THREADS=1 without_quarantine exec "$hashd" "${options[@]}")
    server=$!
    trap '[[ -z $server ]] || kill -KILL "$server"' EXIT
    read -r -t "$watchdog" address <&4 && port=${address#127.0.0.1:} &&
        exec 3<>"/dev/tcp/127.0.0.1/$port"
}

# stops_cleanly [SIGNAL]
stops_cleanly() {
    local process=$server
    kill -"${1:-TERM}" "$process" && timeout "$watchdog" cat <&4 && server='' && wait "$process"
}

# receives REPLY...: the next replies are these, in any order.
receives() {
    local line
    for _; do
        read -r -t "$watchdog" line <&3 && echo "$line"
    done | sort -n | diff - <(printf '%s\n' "$@")
}

# answers REQUESTS REPLY...: the requests are given with the escapes of printf.
answers() {
    printf %b "$1" >&3 && receives "${@:2}"
}

answers_and_stops() {
    answers "$@" && exec 3>&- && stops_cleanly
}

still_serves() {
    exec 3<>"/dev/tcp/127.0.0.1/$port" && answers_and_stops 'salt passwd\n' "1 $quick_hash"
}

server_peak_kib() {
    awk '$1 == "VmHWM:" { print $2 }' "/proc/$server/status"
}

# The shell cannot close one half of a connection.
answers_after_the_end() {
    # shellcheck disable=SC2016
    timeout "$watchdog" perl -e 'open(my $s, "+<&=3"); syswrite($s, "salt passwd"); shutdown($s, 1)' &&
        timeout "$watchdog" cat <&3 | diff - <(echo "1 $quick_hash")
}

survives_a_long_line() {
    local before
    answers 'salt passwd\n' "1 $quick_hash" && before=$(server_peak_kib) &&
        head -c 32M /dev/zero >&3 &&
        answers ' x\nsalt passwd\n' "2 invalid" "3 $quick_hash" &&
        grew_by_less 4 "$before" "$(server_peak_kib)"
}

# is_dropped COMMAND...: the command writes until the server hangs up.
is_dropped() {
    local before
    answers 'salt passwd\n' "1 $quick_hash" && before=$(server_peak_kib) || return
    timeout "$watchdog" "$@" >&3
    (($? != 124)) && grew_by_less 4 "$before" "$(server_peak_kib)" && still_serves
}

answers_a_flood() {
    yes 'salt passwd' | head -n 20000 >&3 &
    timeout "$watchdog" head -n 20000 <&3 | sed -E "s/ (busy|$quick_hash)\$//" | sort -n |
        cmp - <(seq 20000)
}

survives_a_hang_up() {
    printf 'salt %s\n' {1..500} >&3 && exec 3>&- && answers_a_caller && stops_cleanly
}

# The queue may be full, but this request needs no room.
answers_a_caller() {
    exec 3<>"/dev/tcp/127.0.0.1/$port" && answers '\n' "1 invalid" && exec 3>&-
}

outlasts_a_silent_crowd() {
    local silent
    for _ in {1..300}; do
        exec {silent}<>"/dev/tcp/127.0.0.1/$port" || return
    done
    answers_a_caller && timeout "$watchdog" cat <&"$silent" && stops_cleanly
}

# The reply to the third line shows that the first two have been accepted.
finishes_its_jobs() {
    local line
    printf 'NaCl Password\nNaCl Password\n\n' >&3
    while read -r -t "$watchdog" line <&3 && echo "$line" && [[ $line != "3 invalid" ]]; do :; done >replies
    stops_cleanly "$1" && cat <&3 >>replies &&
        sort replies | diff - <(printf '%s\n' "1 $slow_hash" "2 $slow_hash" "3 invalid")
}

# The load client fails unless each request is answered once.
survives_overload() {
    local -A figures
    local name value
    without_quarantine "$load" "$hashd" 0.5 >report && cat report || return
    while read -r name value; do figures[$name]=$value; done <report
    grew_by_less 4 "${figures[capacity_kib]}" "${figures[overload_kib]}"
}

check "hashes, CRLF and invalid lines" with_server "-r 1" answers_and_stops \
    'salt passwd\nsalt passwd\r\n\nno-space\n' "1 $quick_hash" "2 $quick_hash" "3 invalid" "4 invalid"
check "a last line with no newline" with_server "-r 1" answers_after_the_end
check "busy once the thread and the queue are taken" with_server "-r 2000000000 -q 2" answers \
    'a a\nb b\nc c\nd d\ne e\n' "4 busy" "5 busy"
check "a flood is answered, each line once" with_server "-r 1" answers_a_flood
check "a very long line" with_server "-r 1" survives_a_long_line
check "a client that never reads" with_server "-r 1 -t 1" is_dropped yes ''
check "a client that never ends its line" with_server "-r 1 -t 1" is_dropped \
    sh -c 'while printf x; do sleep 0.05; done'
check "a client that hangs up on its jobs" with_server "-r 1000" survives_a_hang_up
check "more silent clients than places" with_server "-t 1" outlasts_a_silent_crowd
for signal in TERM INT; do
    check "SIG$signal lets accepted jobs finish" with_server "-r 80000" finishes_its_jobs "$signal"
done
check "ten times its capacity" survives_overload

check "an argument" fails_with 2 "usage: hashd" "$hashd" 8080
check "a bad number" fails_with 2 "-q takes a number" "$hashd" -q many

finish
