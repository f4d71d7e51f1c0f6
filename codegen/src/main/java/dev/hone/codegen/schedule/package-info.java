/**
 * Knobs, schedules as values, and the scheduler that drives the CPU and GPU back ends. Depends on the stage IR, fusion and
 * control flow, and on neither back end.
 */
package dev.hone.codegen.schedule;
