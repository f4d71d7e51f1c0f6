/** Benchmarks that need Hone's own classes. Nothing depends on them. */
package dev.hone.bench;
