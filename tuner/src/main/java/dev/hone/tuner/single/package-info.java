/** One candidate of one kernel, outside any search: shown, run or verified. */
package dev.hone.tuner.single;
