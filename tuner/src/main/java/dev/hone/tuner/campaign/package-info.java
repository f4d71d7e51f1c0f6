/** A tuning run: which job comes next and what each report changes, and the coordinator actor around that state. */
package dev.hone.tuner.campaign;
