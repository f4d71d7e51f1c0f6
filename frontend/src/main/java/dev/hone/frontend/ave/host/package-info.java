/** The Python around jit functions: its scopes, and its constants. Depends on the Python reader and the model. */
package dev.hone.frontend.ave.host;
