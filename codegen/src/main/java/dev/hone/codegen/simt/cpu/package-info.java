/**
 * Runs SIMT kernels on a CPU: blocks over its threads, and a block's threads over vector lanes. Depends on the
 * checks, the emulation, the analysis of warps, the numerics and the MLIR builder.
 */
package dev.hone.codegen.simt.cpu;
