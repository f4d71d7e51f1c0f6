/**
 * A kernel of either language with every constant chosen, as the rest of the tuner sees it. Of the tuner, it depends only
 * on {@code domain}.
 */
package dev.hone.tuner.program;
