/**
 * Launches of SIMT kernels, and what their CPU and GPU back ends share, such as the range analysis. Depends on the SIMT
 * form.
 */
package dev.hone.codegen.simt;
