/**
 * The reference lowering: one {@code linalg.generic} for each operation. Large values are computed a slab at a time, and
 * large matmuls in tiles, neither of which changes a bit. Candidates are checked against it, so it may use {@code mlir},
 * {@code numerics} and {@code controlflow}, but nothing of {@code ir}, {@code fusion} or {@code schedule}.
 */
package dev.hone.codegen.reference;
