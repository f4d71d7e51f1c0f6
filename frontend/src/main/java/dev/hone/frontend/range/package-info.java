/** Arithmetic and proofs over ranged sizes, which both languages and {@code hone.toml} share. Depends on the model and on {@code scalar}. */
package dev.hone.frontend.range;
