/**
 * Runs SIMT kernels on a CPU: blocks over its threads, and a block's threads over vector lanes. Depends on the
 * checks, the emulation, the GPU back end's analysis of barriers, the numerics and the MLIR builder.
 */
package dev.hone.codegen.simt.cpu;
