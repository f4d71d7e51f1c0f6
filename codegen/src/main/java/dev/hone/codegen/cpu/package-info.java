/** CPU schedules: the choices that a graph and a CPU leave open, and the loops and vectors that each choice gives. */
package dev.hone.codegen.cpu;
