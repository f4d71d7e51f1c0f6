#!/usr/bin/env bash
# Tunes on a Slurm allocation: sbatch --nodes=8 configs/slurm.sh kernels --budget 20m
# The arguments go to `hone autotune`. Each node runs a worker, and the first also the coordinator. Every node needs
# LLVM, and must see the directory that the job is submitted from, and Hone, which HONE names if it is not on the PATH.
#SBATCH --job-name=hone
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=1:00:00
set -euo pipefail

hone=${HONE:-hone}
# Where a node has several networks, HONE_ADDRESS picks the first node's address on the right one.
read -r first _ < <(hostname --all-ip-addresses)
address=${HONE_ADDRESS:-$first}:$((20000 + SLURM_JOB_ID % 10000))
keys=$(mktemp -d "$PWD/hone-keys-XXXXXX")
workers=

finish() {
    if [[ -n $workers ]]; then
        scancel --signal=TERM "$SLURM_JOB_ID" || true
        wait "$workers" || true
    fi
    rm -rf "$keys"
}
trap finish EXIT

# This also builds Hone, once, before the nodes start it together.
"$hone" certs "$keys" >/dev/null
srun --cpu-bind=none --cpus-per-task="$SLURM_CPUS_ON_NODE" --kill-on-bad-exit=0 --wait=0 --no-kill \
    --output="hone-%j-%N.log" "$hone" worker --join "$address" --tls "$keys" &
workers=$!
"$hone" autotune "$@" --listen "$address" --tls "$keys" --no-local-worker
