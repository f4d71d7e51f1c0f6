/**
 * The reference lowering: one {@code linalg.generic} for each operation, with no fusion, tiling or threads. Candidates
 * are checked against it, and it computes whatever no schedule covers.
 */
package dev.hone.codegen.reference;
