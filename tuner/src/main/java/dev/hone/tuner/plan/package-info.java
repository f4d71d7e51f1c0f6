/** Turns a kernel at a shape into a problem for workers, a space to search, and a keyed candidate for each point. */
package dev.hone.tuner.plan;
