/** Runs SIMT kernels on a CPU: blocks over its threads, and a block's threads over vector lanes. */
package dev.hone.codegen.simt;
