/**
 * What each name in a tensor program refers to, and the checks that need no types: arguments, numbers of results,
 * recursion and missing returns. Depends on the syntax tree.
 */
package dev.hone.frontend.tensor.names;
