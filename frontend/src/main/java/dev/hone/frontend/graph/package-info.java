/**
 * The tensor graph: one specialized function with its calls inlined, in single-assignment form with structured control
 * flow. Depends on the model and on source positions.
 */
package dev.hone.frontend.graph;
