/** Analyses and simplifications of the SIMT form, whichever language it came from. Depends on that form alone. */
package dev.hone.frontend.simt.pass;
