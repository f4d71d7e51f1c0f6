/**
 * The reference lowering: one {@code linalg.generic} for each operation, with no fusion. Only a large matmul beside a GPU
 * has tiles and threads. Candidates are checked against it, so it may use {@code mlir}, {@code numerics} and
 * {@code controlflow}, but nothing of {@code ir}, {@code fusion} or {@code schedule}.
 */
package dev.hone.codegen.reference;
