/**
 * What a profile says of each stage: its source lines, its description and its work, and the timers that measure it.
 * Depends on the stages, and knows no schedule.
 */
package dev.hone.codegen.profile;
