/** Finds LLVM and MLIR, asks them about the CPU, and turns MLIR into shared libraries. Depends on the model. */
package dev.hone.node.toolchain;
