/** Writes the SIMT form, with no knowledge of Python: folding, jumps, storage and limits. Depends on that form. */
package dev.hone.frontend.ave.form;
