/** The loops and vectors of each stage on a CPU. Depends on the knobs, the numerics and the MLIR builder. */
package dev.hone.codegen.schedule.cpu;
