/**
 * The geometry of a range: where it is tuned, timed and checked, and how times divide it into parts. Of the tuner, it
 * depends only on {@code kernel.Shape}, so it runs inside a bundle too.
 */
package dev.hone.tuner.range;
