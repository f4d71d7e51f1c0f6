/** Rewrites shuffles and vendors' intrinsics as plain SIMT instructions. Knows nothing of MLIR or of any device. */
package dev.hone.codegen.simt.emulation;
