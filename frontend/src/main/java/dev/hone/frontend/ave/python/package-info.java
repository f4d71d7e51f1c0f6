/** Reads Python: any text into tokens and statements, and in full what jit functions use. Depends on sources. */
package dev.hone.frontend.ave.python;
