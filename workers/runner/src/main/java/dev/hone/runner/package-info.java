/**
 * The process that runs compiled code: it makes inputs, checks outputs and takes timings. A kernel that crashes or
 * hangs costs only this process. Depends on the model and {@code java.base}.
 */
package dev.hone.runner;
