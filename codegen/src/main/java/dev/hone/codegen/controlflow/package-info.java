/**
 * What every lowering shares: the entry function, control flow, the placing of values in memory, and checks that fail
 * a call. How a single value is computed is left to a {@code Lowering}.
 */
package dev.hone.codegen.controlflow;
