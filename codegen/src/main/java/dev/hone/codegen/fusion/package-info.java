/**
 * The passes that cut a graph into stages and join stages. Depends on the stage IR, knows no device and emits no
 * code.
 */
package dev.hone.codegen.fusion;
