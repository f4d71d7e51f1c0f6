#!/usr/bin/env bash
# Tunes on a Slurm allocation. The arguments go to `hone autotune`:
#   sbatch --nodes=8 configs/slurm.sh kernels --budget 20m
#   sbatch --nodes=2 --gpus-per-node=4 configs/slurm.sh kernels --target cuda
# Each node runs a worker, or one for each GPU, and the first also the coordinator. Every node needs LLVM, and must see
# the directory that the job is submitted from, and Hone, which HONE names if it is not on the PATH.
#SBATCH --job-name=hone
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
# An exclusive job gets all of a node's CPUs, but all of its memory only with this.
#SBATCH --mem=0
#SBATCH --time=1:00:00
set -euo pipefail

hone=${HONE:-hone}
# How long workers may take to finish their trials, once the run is over.
grace_seconds=60

# Prints cpu, cuda or hip, for these arguments of `hone autotune`.
device_of() {
    local argument previous='' target=cpu
    for argument; do
        if [[ $previous == --target || $argument == --target=* ]]; then
            target=${argument#--target=}
        fi
        previous=$argument
    done
    echo "${target%%:*}"
}

# Prints this node's address as another node of the job sees it, which is neither a bridge's nor loopback.
own_address() {
    if ((SLURM_JOB_NUM_NODES == 1)); then
        echo 127.0.0.1
    else
        srun --nodes=1 --ntasks=1 --exclude="$SLURMD_NODENAME" printenv SLURM_LAUNCH_NODE_IPADDR
    fi
}

# serve DEVICE COMMAND...: a node's task. Each worker claims a GPU that the node's other workers do not hold.
serve() {
    local device=$1 count=${HONE_GPUS:-${SLURM_GPUS_ON_NODE:-1}} index
    shift
    [[ $device != cpu ]] || exec "$@"
    for ((index = 0; index < count; index++)); do
        "$@" --device "$device" &>"hone-$SLURM_JOB_ID-$SLURMD_NODENAME-gpu$index.log" &
    done
    trap 'kill $(jobs -pr) 2>/dev/null' TERM
    # A signal interrupts the wait, and Slurm would kill the workers of a task that has ended.
    until wait; do :; done
}

finish() {
    local second
    if [[ -n $workers ]]; then
        # This signals nothing if srun has not yet made its step, so the wait needs a limit.
        scancel --signal=TERM "$SLURM_JOB_ID" || true
        for ((second = 0; second < grace_seconds; second++)); do
            kill -0 "$workers" 2>/dev/null || break
            sleep 1
        done
        kill "$workers" 2>/dev/null || true
    fi
    rm -rf "$keys"
}

device=$(device_of "$@")
if [[ $device != cpu && -z ${HONE_GPUS:-${SLURM_GPUS_ON_NODE:-}} ]]; then
    echo "warning: Slurm gave this job no GPUs, so each node gets one worker. Use sbatch --gpus-per-node, or set HONE_GPUS." >&2
fi

# Where a node has several networks, HONE_ADDRESS picks the first node's address on the right one.
if ! host=${HONE_ADDRESS:-$(own_address)} || [[ -z $host ]]; then
    echo "error: cannot tell at which address the other nodes reach this one. Set HONE_ADDRESS." >&2
    exit 3
fi
[[ $host != *:* || $host == \[* ]] || host="[$host]"
address=$host:$((20000 + SLURM_JOB_ID % 10000))

workers=
keys=$(mktemp -d "$PWD/hone-keys-XXXXXX")
trap finish EXIT

# This also builds Hone, once, before the nodes start it together.
"$hone" certs "$keys" >/dev/null
# Slurm copies this script to the first node alone, so the others get the function's text.
srun --cpu-bind=none --cpus-per-task="$SLURM_CPUS_ON_NODE" --kill-on-bad-exit=0 --wait=0 --no-kill \
    --output="hone-%j-%N.log" \
    bash -c "$(declare -f serve); serve \"\$@\"" serve "$device" "$hone" worker --join "$address" --tls "$keys" &
workers=$!
"$hone" autotune "$@" --listen "$address" --tls "$keys" --no-local-worker
