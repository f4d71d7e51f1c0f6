/**
 * A function with its entry in {@code hone.toml}, and the programs that it specializes to at a shape. Depends on {@code
 * config}, {@code program}, {@code domain}, {@code search} and {@code npy}.
 */
package dev.hone.tuner.kernel;
