/** Source text, positions in it and the diagnostics that point at them. Depends on the model. */
package dev.hone.frontend.source;
