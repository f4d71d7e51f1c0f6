/** The tensor language's tokens, syntax tree and parser. Depends on sources, the model and the graph's operators. */
package dev.hone.frontend.tensor.syntax;
