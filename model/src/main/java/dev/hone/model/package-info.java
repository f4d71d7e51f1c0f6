/**
 * The values that all modules share: element types, devices, code, problems, jobs and their keys. Depends on
 * {@code java.base} alone.
 */
package dev.hone.model;
