# shellcheck shell=bash
# Keeps a build that matches the sources. Source this file after setup.sh.
#
# A build is a directory, .hone/builds/FINGERPRINT, whose jars appear whole and never change. Each running Hone holds a
# shared lock on the file in-use in it, and only a build that nobody holds is removed.

# shellcheck source-path=SCRIPTDIR source=launch.sh
source "$HONE_ROOT/scripts/launch.sh"

# sources ACTION...: has find act on each file that the build depends on, from the current directory.
sources() {
    shopt -s nullglob
    find pom.xml ./*/pom.xml workers/*/pom.xml .mvn ./*/src/main workers/*/src/main configs \
        -type f ! -name '.*' ! -name '*~' "$@"
}

# Covers names and contents, so that a deletion counts and a new time stamp does not.
fingerprint() (
    cd "$HONE_ROOT" || exit
    sources -print0 | LC_ALL=C sort -z | xargs -0 sha1sum | sha1sum | cut -c 1-16
)

# Changes whenever the fingerprint may have, and reads no file. The time of a file's last change cannot be set back.
stamp() (
    cd "$HONE_ROOT" || exit
    sources -printf '%p %s %C@\n' | sha1sum
)

# Holds a build on descriptor 9, which the JVM inherits. Fails if the build is absent, or went while this waited.
hold_build() {
    { exec 9<"$1/in-use"; } 2>/dev/null && flock --shared 9 && [[ -e $1/in-use ]]
}

remove_unused_builds() {
    local build
    for build in "$HONE_STATE"/builds/*; do
        flock --nonblock "$build/in-use" rm -f "$build/in-use" && rm -rf "$build"
    done
    return 0
}

# Builds from nothing, since Maven keeps the output of deleted resources and trusts time stamps.
build() {
    local work=$HONE_STATE/work before log
    before=$(fingerprint)
    [[ ! -e $HONE_STATE/builds/$before/in-use ]] || return 0
    use_maven
    say "building (the first build also downloads libraries)"
    rm -rf "$work" "$HONE_STATE/builds/$before"
    if ! log=$(cd "$HONE_ROOT" && "$MAVEN" --batch-mode --quiet -Dstyle.color=never -Dquick -Dmaven.test.skip \
        "-Dhone.launcher=$work" --projects cli --also-make package 2>&1 </dev/null); then
        printf '%s\n' "$log" >&2
        fail "Hone's build failed" "Maven's messages are above. The first build needs to reach Maven Central."
    fi
    # Sources that changed meanwhile leave jars that match neither fingerprint.
    if [[ $(fingerprint) == "$before" ]]; then
        cp "$work"/hone-cli/*.jar "$work/jars"
        use_jars "$work/jars" "$work/jars"
        save_startup_cache
        touch "$work/jars/in-use"
        mkdir -p "$HONE_STATE/builds"
        mv "$work/jars" "$HONE_STATE/builds/$before"
        hold_build "$HONE_STATE/builds/$before"
        remove_unused_builds
    fi
    rm -rf "$work"
}

# Uses the build of the present sources, and holds it.
use_current_build() {
    local attempt current mark
    mark=$(stamp)
    mark=stamp-${mark:0:16}
    for current in "$HONE_STATE"/builds/*; do
        if [[ -e $current/$mark ]] && hold_build "$current"; then
            use_jars "$current" "$current"
            return
        fi
    done
    for attempt in 1 2 3 4; do
        if ((attempt > 1)); then
            lock build "another build"
            build
            exec 8>&-
        fi
        current=$HONE_STATE/builds/$(fingerprint)
        if hold_build "$current"; then
            touch "$current/$mark" 2>/dev/null || true
            use_jars "$current" "$current"
            return
        fi
    done
    fail "three builds in a row finished but could not be used" "Either the sources keep changing, or $HONE_STATE does not support flock."
}
