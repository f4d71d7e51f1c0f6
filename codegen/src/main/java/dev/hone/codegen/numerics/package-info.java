/** The language's arithmetic on scalars and vectors, at a chosen precision. Depends on the MLIR builder. */
package dev.hone.codegen.numerics;
