/**
 * A kernel directory and its {@code hone.toml}, resolved into kernels, shapes and graphs; and the profiles that size a
 * search. Depends on the front end, the model, {@code npy} and {@code search}.
 */
package dev.hone.tuner.project;
