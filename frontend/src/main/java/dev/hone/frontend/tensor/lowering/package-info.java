/**
 * Checks types and builds the tensor graph in one walk, inlining calls as it meets them. The same walk checks a function
 * whose constexprs have no values yet: what depends on them is passed over, and the graph is dropped. Depends on the
 * syntax tree, resolved names and the graph.
 */
package dev.hone.frontend.tensor.lowering;
