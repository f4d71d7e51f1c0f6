/** The table of scalar operations, which the tensor graph and the SIMT form share. Depends only on the model. */
package dev.hone.frontend.scalar;
