/** A worker: it takes jobs, drives the toolchain and supervises the runner. Knows MLIR, and no source language. */
package dev.hone.node;
