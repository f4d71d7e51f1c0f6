/** Checks a jit function and lowers it to the SIMT form, in one pass. Depends on the Python reader, the host's constants and the form's builder. */
package dev.hone.frontend.ave.lowering;
