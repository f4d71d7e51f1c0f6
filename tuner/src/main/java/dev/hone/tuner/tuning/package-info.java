/** One kind of device's work: which job comes next, and what each report changes. Knows no worker. */
package dev.hone.tuner.tuning;
