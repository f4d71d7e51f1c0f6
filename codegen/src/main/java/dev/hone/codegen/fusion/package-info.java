/**
 * Decides which values reach memory, and turns each of those into a stage: one loop nest with everything that feeds it
 * folded in. Knows no device and emits no code.
 */
package dev.hone.codegen.fusion;
