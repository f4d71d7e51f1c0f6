/** The language's arithmetic on scalars and vectors, at a chosen precision. Depends on the MLIR builder, and on the stages for their reducers. */
package dev.hone.codegen.numerics;
