/**
 * Instruments a SIMT kernel so that it fails at a race, a bad access or a divergent barrier. Rewrites the SIMT form,
 * and emits no MLIR.
 */
package dev.hone.codegen.simt.check;
