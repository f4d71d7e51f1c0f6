/** Judges a search strategy on a space whose every result was recorded. Depends on {@code search}. */
package dev.hone.tuner.replay;
