/** Stages: loops, a scalar formula and an optional reducer. Depends on the graph, and knows no device. */
package dev.hone.codegen.ir;
