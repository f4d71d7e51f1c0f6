# shellcheck shell=bash
# Starts Hone from a directory of jars, for a checkout and an unpacked archive alike. Source this file after setup.sh.

# Java would keep its performance counters in /tmp, whatever TMPDIR says.
HONE_JAVA_FLAGS=(--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -XX:+UseSerialGC -XX:-UsePerfData)
# Java warns of a directory that is missing. Hone names it, in the commands that need it.
[[ ! -d ${TMPDIR:-} ]] || HONE_JAVA_FLAGS+=("-Djava.io.tmpdir=$TMPDIR")
# SQLite's own default is /var/tmp.
export SQLITE_TMPDIR=${TMPDIR:-/tmp}

# A start-up cache must be used with the flags that it was saved with. It holds no machine code, so that it suits any
# CPU, and no profiles, which would only set the compiler to work on code that runs once.
HONE_STARTUP_FLAGS=(-XX:TieredStopAtLevel=1 -Xlog:disable
    -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching
    -XX:-AOTRecordTraining -XX:-AOTReplayTraining)

[[ $HONE_ROOT != *:* ]] ||
    fail "Java cannot load code from a path with a colon: $HONE_ROOT" "Move Hone to another directory."

needs_toolchain() {
    local argument command=
    for argument; do
        case $argument in
            --) break ;;
            -h | --help | -V | --version | --no-local-worker) return 1 ;;
            -*) ;;
            *) command=${command:-$argument} ;;
        esac
    done
    [[ $command =~ ^(autotune|run|emit|worker|bundle|import)$ ]]
}

# prepare ARGUMENT...: finds or installs what Hone needs for these arguments.
prepare() {
    use_plain_locale
    use_jdk
    if needs_toolchain "$@"; then
        ensure_toolchain
    else
        use_toolchain
    fi
}

# use_jars DIRECTORY CACHES: sets HONE_JARS, HONE_CLASS_PATH, and HONE_CACHE, which is the start of a cache's path.
use_jars() {
    local jar first=() rest=() digest IFS=: LC_ALL=C
    HONE_JARS=$1
    # Java opens jars in order until it finds a class, and a cache holds only for one order.
    for jar in "$HONE_JARS"/*.jar; do
        case ${jar##*/} in
            hone-* | picocli-*) first+=("$jar") ;;
            *) rest+=("$jar") ;;
        esac
    done
    first+=("${rest[@]}")
    HONE_CLASS_PATH=${first[*]}
    # Java takes a cache only from its own release, and for jars of these sizes and times, wherever they lie.
    digest=$({ stat --dereference --format='%s %Y' "${first[@]}" && printf '%s' "$(<"$JAVA_HOME/release")"; } | sha1sum)
    HONE_CACHE=$2/${digest:0:16}
}

# Whether caches can be saved. Those that nothing has read for a month are removed, as their Hone or JDK has gone.
can_save_caches() {
    mkdir -p "${HONE_CACHE%/*}" 2>/dev/null && [[ -w ${HONE_CACHE%/*} ]] || return
    find "${HONE_CACHE%/*}" -maxdepth 1 \( -name '*.aot*' -o -name '*.jsa' \) -atime +30 -delete 2>/dev/null || true
}

# Runs the commands that must answer at once, and saves the classes that they loaded and linked. A failure leaves
# an empty file, so that it does not cost every later start.
save_startup_cache() {
    local partial=$HONE_CACHE.aot.$$
    local java=("$JAVA_HOME/bin/java" "${HONE_JAVA_FLAGS[@]}" "${HONE_STARTUP_FLAGS[@]}"
        "-XX:AOTConfiguration=$partial.record" -cp "$HONE_CLASS_PATH")
    if ! {
        "${java[@]}" -XX:AOTMode=record dev.hone.cli.StartupWarmup "$HONE_ROOT/kernels" &&
            "${java[@]}" -XX:AOTMode=create "-XX:AOTCache=$partial"
    } </dev/null &>/dev/null; then
        rm -f "$partial"
    fi
    rm -f "$partial.record"
    { touch "$partial" && mv "$partial" "$HONE_CACHE.aot"; } 2>/dev/null || true
}

# The cache that came with the jars, or else one of the user's own, which the first check saves.
use_startup_cache() {
    local cache=$HONE_JARS/${HONE_CACHE##*/}.aot
    [[ -e $cache ]] || cache=$HONE_CACHE.aot
    if [[ ! -e $cache && $1 == check ]] && can_save_caches; then
        say "saving a start-up cache for this JDK, which takes some seconds once"
        save_startup_cache
    fi
    HONE_JAVA_FLAGS+=("${HONE_STARTUP_FLAGS[@]}")
    [[ ! -s $cache ]] || HONE_JAVA_FLAGS+=("-XX:AOTCache=$cache")
}

# The first autotune saves the classes that it loaded, as it exits, and later commands start a quarter sooner. What the
# JVM has to say of that would go to standard output.
use_tuning_cache() {
    if [[ -s $HONE_CACHE.jsa ]]; then
        HONE_JAVA_FLAGS+=("-XX:SharedArchiveFile=$HONE_CACHE.jsa" -Xlog:disable)
    fi
    if [[ $1 == autotune && $HONE_CACHE != *:* ]] && needs_toolchain "$@" && can_save_caches; then
        HONE_JAVA_FLAGS+=(-XX:+AutoCreateSharedArchive "-XX:SharedArchiveFile=$HONE_CACHE.jsa" -Xlog:disable)
    fi
}

# launch ARGUMENT...: becomes Hone. It comes after prepare and use_jars.
launch() {
    case ${1:-} in
        check | init | "" | -h | --help | -V | --version) use_startup_cache "${1:-}" ;;
        *)
            use_tuning_cache "$@"
            # The optimizing compiler would disturb timings, so only a coordinator that times nothing itself gets it.
            [[ " $* " == *" --no-local-worker "* ]] || HONE_JAVA_FLAGS+=(-XX:TieredStopAtLevel=1)
            ;;
    esac
    exec "$JAVA_HOME/bin/java" "${HONE_JAVA_FLAGS[@]}" -cp "$HONE_CLASS_PATH" dev.hone.cli.Main "$@"
}
