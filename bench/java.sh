# shellcheck shell=bash
# What the benchmarks that are written in Java share. Sourcing it builds Hone and them, and makes the directory $work.

# shellcheck source-path=SCRIPTDIR source=../scripts/setup.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../scripts/setup.sh"
# shellcheck source-path=SCRIPTDIR source=../scripts/build.sh
source "$HONE_ROOT/scripts/build.sh"

use_jdk
ensure_toolchain
use_current_build
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The property tests' generators of random programs are compiled with them.
"$JAVA_HOME/bin/javac" -proc:none -cp "$HONE_JARS/*" -sourcepath "$HONE_ROOT/tuner/src/test/java" -d "$work/classes" \
    "$HONE_ROOT"/bench/src/main/java/dev/hone/bench/{,qualify/}*.java

# bench CLASS ARGUMENT...: runs with the launcher's flags, and then those of the array jvm.
jvm=(-XX:TieredStopAtLevel=1)
bench() {
    "$JAVA_HOME/bin/java" "${HONE_JAVA_FLAGS[@]}" "${jvm[@]}" -cp "$work/classes:$HONE_JARS/*" "dev.hone.bench.$1" "${@:2}"
}
