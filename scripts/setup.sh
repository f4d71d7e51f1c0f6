# shellcheck shell=bash
# Finds the JDK, Maven and LLVM, and installs Debian packages. Source this file: it only defines things.
# Its functions write to standard error alone, and exit with 3 when the machine lacks something.

HONE_ROOT=$(readlink -f "${BASH_SOURCE[0]%/*}/..")
# Outside target/, so that `mvn clean` takes nothing from under a running Hone.
HONE_STATE=$HONE_ROOT/.hone
# Where HONE_WITHOUT_ROOT puts LLVM, a JDK and Maven, which are then found with no variable set.
HONE_TOOLCHAIN=${HOME:-}/.local/share/hone/toolchain-22
HONE_WITHOUT_ROOT="Without root: micromamba create -y -p ~/.local/share/hone/toolchain-22 --override-channels -c conda-forge"
HONE_WITHOUT_ROOT+=" mlir=22 llvm-tools=22 lld=22 libgomp openjdk=25 maven"

say() {
    printf 'hone: %s\n' "$1" >&2
}

# fail PROBLEM HINT...
fail() {
    printf 'error: %s\n' "$1" >&2
    local hint
    for hint in "${@:2}"; do
        printf '  %s\n' "${hint//$'\n'/$'\n'  }" >&2
    done
    exit 3
}

has() {
    command -v "$1" >/dev/null
}

# lock NAME HOLDER: takes a lock on descriptor 8, until that is closed or the shell ends.
lock() {
    has flock || fail "flock was not found" "Install util-linux. Hone runs on Linux."
    { mkdir -p "$HONE_STATE" && exec 8>>"$HONE_STATE/$1.lock"; } ||
        fail "cannot write to $HONE_STATE" "Make it writable, or copy Hone to a directory of your own."
    if ! flock --nonblock 8; then
        say "waiting for $2"
        flock 8
    fi
}

# Reads the version from the release file, since starting a JVM to ask would cost more than the whole launcher.
is_usable_jdk() {
    [[ -x $1/bin/javac && -x $1/bin/java && -r $1/release ]] &&
        [[ $(<"$1/release") =~ JAVA_VERSION=\"([0-9]+) ]] && ((BASH_REMATCH[1] >= 25))
}

# Exports JAVA_HOME. HONE_JDKS, a list like PATH, replaces the usual directories that hold JDKs.
use_jdk() {
    local usual=$HONE_TOOLCHAIN/lib:/usr/lib/jvm:/usr/lib64/jvm:/usr/java:/opt:/opt/java:/usr/local
    local candidates=("${JAVA_HOME:-}") directories directory candidate
    usual+=:${HOME:-}/.jdks:${HOME:-}/.sdkman/candidates/java
    usual+=:${HOME:-}/.asdf/installs/java:${HOME:-}/.local/share/mise/installs/java
    local programs=()
    IFS=: read -r -a directories <<<"${PATH:-}"
    for directory in "${directories[@]}"; do
        [[ ! -x $directory/java ]] || programs+=("$directory/java")
    done
    if ((${#programs[@]} > 0)); then
        mapfile -t programs < <(readlink -f "${programs[@]}")
        candidates+=("${programs[@]%/bin/java}")
    fi
    IFS=: read -r -a directories <<<"${HONE_JDKS:-$usual}"
    for directory in "${directories[@]}"; do
        candidates+=("$directory"/*)
    done
    for candidate in "${candidates[@]}"; do
        if [[ -n $candidate ]] && is_usable_jdk "$candidate"; then
            JAVA_HOME=$(readlink -f "$candidate")
            export JAVA_HOME
            return
        fi
    done
    fail "Hone needs a JDK of version 25 or newer, and found none in JAVA_HOME, on the PATH or in the usual places" \
        "On Debian 13 or Ubuntu: sudo apt-get install openjdk-25-jdk-headless" "$HONE_WITHOUT_ROOT" \
        "Elsewhere, unpack Temurin 25 from https://adoptium.net and set JAVA_HOME to its directory."
}

# Sets MAVEN.
use_maven() {
    for MAVEN in "$(type -P mvn || true)" "${MAVEN_HOME:+$MAVEN_HOME/bin/mvn}" \
        "$HONE_TOOLCHAIN/bin/mvn" "${HOME:-}/.sdkman/candidates/maven/current/bin/mvn"; do
        if [[ -x $MAVEN ]]; then
            return
        fi
    done
    fail "Hone is built with Maven, and mvn was not found" \
        "On Debian or Ubuntu: sudo apt-get install maven" "$HONE_WITHOUT_ROOT" \
        "Elsewhere, unpack it from https://maven.apache.org and set MAVEN_HOME to its directory."
}

# Keeps only the character set of the user's locale, in which file names are written, so that no process reads or writes
# numbers or the system's messages in another language. In ASCII the JVM could open no file whose name is not ASCII.
use_plain_locale() {
    local characters=${LC_ALL:-${LC_CTYPE:-${LANG:-C}}}
    unset LANGUAGE "${!LC_@}"
    [[ $(env LC_ALL="$characters" locale charmap 2>/dev/null) != ANSI_X3.4-1968 ]] || characters=C.UTF-8
    export LANG=C LC_CTYPE=$characters
}

# install_missing ADVICE COMMAND...: installs the packages that COMMAND prints, one a line.
# ADVICE, which may be empty, has the other ways out for a user on whose machine they cannot be installed.
install_missing() {
    [[ -n $("${@:2}") ]] || return 0
    (
        lock install "another installation"
        mapfile -t packages < <("${@:2}")
        ((${#packages[@]} > 0)) || exit 0
        hint=("On Debian: sudo apt-get update && sudo apt-get install ${packages[*]}" ${1:+"$1"})
        apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
        has apt-get || fail "cannot install ${packages[*]}: this machine has no apt-get" "${hint[@]}"
        if [[ $(id -u) != 0 ]]; then
            has sudo || fail "cannot install ${packages[*]}: you are not root, and there is no sudo" "${hint[@]}"
            apt=(sudo "${apt[@]}")
        fi
        say "installing ${packages[*]} with apt-get"
        # One unreachable source fails the update, and need not be the one that has these packages.
        if ! log=$(
            exec 2>&1 </dev/null
            "${apt[@]}" update -qq || true
            "${apt[@]}" install -qq --yes --no-install-recommends "${packages[@]}"
        ); then
            tail -n 15 <<<"$log" >&2
            fail "cannot install ${packages[*]}: apt-get failed" "${hint[@]}"
        fi
        mapfile -t packages < <("${@:2}")
        ((${#packages[@]} == 0)) ||
            fail "apt-get installed ${packages[*]}, but the files are still not found" "Put /usr/bin on the PATH." ${1:+"$1"}
    ) || exit
}

missing_packages() {
    local package
    for package; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            echo "$package"
    done
}

# ensure_packages PACKAGE...: installs those of the named Debian packages that are missing.
ensure_packages() {
    install_missing "" missing_packages "$@"
}

# has_llvm PROGRAM...: whether the PATH has each with the suffix of the release, or with none and of that release.
has_llvm() {
    local program file release='(LLVM version|LLD) 22\.'
    for program; do
        has "$program-22" && continue
        while IFS= read -r file; do
            [[ $("$file" --version 2>/dev/null </dev/null) =~ $release ]] && continue 2
        done < <(type -aP "$program")
        return 1
    done
}

# Where there is no ldconfig to ask, the runner will tell.
has_openmp() {
    local directories directory libraries
    IFS=: read -r -a directories <<<"${LD_LIBRARY_PATH:-}"
    for directory in "${directories[@]}"; do
        [[ ! -e $directory/libgomp.so.1 ]] || return 0
    done
    ! libraries=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null) || [[ $libraries == *libgomp.so.1* ]]
}

# Exports what Hone needs to find a toolchain from conda-forge. On a system with no OpenMP, the loader gets that
# toolchain's, through a directory of its own so that the other libraries there replace none of the system's.
use_toolchain() {
    local prefix
    if [[ -z ${HONE_LLVM:-} && -x $HONE_TOOLCHAIN/bin/mlir-opt ]]; then
        export HONE_LLVM=$HONE_TOOLCHAIN
    fi
    for prefix in ${HONE_LLVM:+"$HONE_LLVM" "$HONE_LLVM/.."} ${CONDA_PREFIX:+"$CONDA_PREFIX"}; do
        if [[ -e $prefix/lib/libgomp.so.1 ]] && ! has_openmp; then
            { mkdir -p "$HONE_STATE/openmp" &&
                ln -sf "$(readlink -f "$prefix/lib/libgomp.so.1")" "$HONE_STATE/openmp/libgomp.so.1"; } 2>/dev/null || true
            export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$HONE_STATE/openmp
        fi
    done
}

missing_toolchain_packages() {
    has_llvm mlir-opt mlir-translate || echo mlir-22-tools
    has_llvm opt llc llvm-ifs llvm-ar llvm-objcopy || echo llvm-22
    has_llvm ld.lld || echo lld-22
    has_openmp || echo libgomp1
}

ensure_toolchain() {
    use_toolchain
    [[ -n ${HONE_LLVM:-} ]] || install_missing \
        "On Ubuntu, the same after: wget https://apt.llvm.org/llvm.sh && sudo bash llvm.sh 22
$HONE_WITHOUT_ROOT
Or set HONE_LLVM to a directory that holds LLVM 22's programs." \
        missing_toolchain_packages
}

# Makes a directory hold an environment with some of conda-forge's packages.
ensure_conda() {
    local directory=$1 installer
    shift
    [[ $(cat "$directory/hone-packages" 2>/dev/null) != "$*" ]] || return 0
    for installer in micromamba mamba conda ""; do
        ! has "$installer" || break
    done
    [[ -n $installer ]] ||
        fail "installing $* needs micromamba, mamba or conda" "Put one of them on the PATH, and run this again."
    say "installing $* with $installer"
    rm -rf "$directory"
    "$installer" create --quiet --yes --prefix "$directory" --override-channels --channel conda-forge "$@" >&2 ||
        fail "$installer could not install $*" "Its messages are above."
    printf '%s\n' "$*" >"$directory/hone-packages"
}
