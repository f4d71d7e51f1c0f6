/**
 * Turns a results database into reports for people and for programs. It needs no source and no toolchain, and nothing
 * else in the tuner depends on it.
 */
package dev.hone.tuner.report;
