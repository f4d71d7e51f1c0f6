/**
 * The SIMT form as MLIR for NVIDIA's and AMD's GPUs. Depends on the builder, the numerics, and the
 * launches and rules that it shares with the CPU's SIMT back end.
 */
package dev.hone.codegen.simt.gpu;
