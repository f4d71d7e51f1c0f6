# shellcheck shell=bash
# What the benchmarks with real daemons share. HONE_PORT picks another loopback port.

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# shellcheck source-path=SCRIPTDIR source=../../scripts/setup.sh
source "$here/../../scripts/setup.sh"

work=$(mktemp -d)
address=127.0.0.1:${HONE_PORT:-7411}
daemons=()

# start_daemon CORE
start_daemon() {
    taskset --cpu-list "$1" "$HONE_ROOT/hone" worker --join "$address" 2>>"$work/daemon$1.log" &
    daemons+=($!)
}

stop_daemons() {
    if ((${#daemons[@]})); then
        kill "${daemons[@]}"
        wait "${daemons[@]}"
    fi
    daemons=()
}

# tune ARGUMENTS: a run from an empty database, on the daemons alone.
tune() {
    rm -rf "$work/out"
    "$HONE_ROOT/hone" autotune "$@" --out "$work/out" --listen "$address" --no-local-worker \
        --min-workers "${#daemons[@]}" >"$work/run.log" 2>&1 || { cat "$work/run.log" >&2 && return 1; }
}

trap 'stop_daemons; rm -rf "$work"' EXIT
use_jdk
"$HONE_ROOT/hone" --version >/dev/null
