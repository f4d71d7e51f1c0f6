/**
 * Configurations, the spaces that they form, and the strategies that choose which to try. Runs nothing, and depends only
 * on the knobs in {@code codegen.schedule}.
 */
package dev.hone.tuner.search;
