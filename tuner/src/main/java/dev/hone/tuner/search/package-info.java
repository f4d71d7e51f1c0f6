/** Configurations, the spaces that they form, and the strategies that choose which to try. Runs nothing. */
package dev.hone.tuner.search;
