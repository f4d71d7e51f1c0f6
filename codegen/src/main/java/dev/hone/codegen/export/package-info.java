/**
 * The host code of an exported library: dispatch on shape, status codes, and the launcher that loads a GPU's driver.
 * Depends on the MLIR builder.
 */
package dev.hone.codegen.export;
