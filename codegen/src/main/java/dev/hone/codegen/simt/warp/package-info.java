/**
 * Finds how values vary across a warp or a wave, and which threads reach a barrier together. Both SIMT back ends use it,
 * and it depends only on the SIMT form and the rules for ranges.
 */
package dev.hone.codegen.simt.warp;
