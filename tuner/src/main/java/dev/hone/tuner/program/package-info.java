/** A kernel of either language with every constant chosen, as the rest of the tuner sees it. Depends on no other part of the tuner. */
package dev.hone.tuner.program;
