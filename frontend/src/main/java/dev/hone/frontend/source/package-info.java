/** Source text, positions in it, the diagnostics that point at them, and the limits on compiling it. Depends on the model. */
package dev.hone.frontend.source;
