/** Turns each stage into launches in the SIMT form. Depends on the knobs and on its subpackages, and emits no MLIR. */
package dev.hone.codegen.schedule.gpu;
