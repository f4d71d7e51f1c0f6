#!/bin/sh
# Starts the program of this archive. --help lists the options. It needs nothing but what is in this directory.
set -eu

case $0 in
    */*) here=${0%/*}/ ;;
    *) here=. ;;
esac
here=$(CDPATH='' cd -P -- "$here" && pwd)
case $here in
    *:*)
        echo "error: Java cannot load code from a path with a colon: $here" >&2
        exit 3
        ;;
esac
java=$here/runtime/bin/java

# The node's own OpenMP library comes first, since it fits the node's C library and will serve the export.
case $(LD_PRELOAD=libgomp.so.1 LD_TRACE_LOADED_OBJECTS=1 "$java" 2>&1) in
    *"libgomp.so.1 => /"*) ;;
    *) export LD_LIBRARY_PATH="$here/openmp${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" ;;
esac

unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS LANGUAGE
export LC_ALL=C.UTF-8

# Java warns of a directory that is missing, and Hone names it.
temporary=/tmp
[ ! -d "${TMPDIR:-}" ] || temporary=$TMPDIR

# The optimizing compiler would disturb timings.
exec "$java" --enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
    "-Djava.io.tmpdir=$temporary" "-Dhone.bundle=$here" -cp "$here/lib/*" MAIN_CLASS "$@"
