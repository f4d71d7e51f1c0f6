/**
 * A kernel directory: finds its sources and entries, selects kernels, and drafts a first {@code hone.toml}. Depends on
 * {@code kernel} and {@code config}.
 */
package dev.hone.tuner.project;
