/** A small typed builder of MLIR text. It owns names, types and indentation, and depends on the model alone. */
package dev.hone.codegen.mlir;
