/**
 * One kind of device's work: which job comes next, and what each report changes. {@link
 * dev.hone.tuner.tuning.TuningTask} tunes one problem, in a live run and in a bundle. Depends on {@code plan}, {@code
 * search}, {@code export} and the database, and knows no worker.
 */
package dev.hone.tuner.tuning;
