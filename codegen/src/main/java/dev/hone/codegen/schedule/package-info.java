/** Knobs, and what the CPU and GPU schedules share. Depends on the stage IR and on fusion. */
package dev.hone.codegen.schedule;
