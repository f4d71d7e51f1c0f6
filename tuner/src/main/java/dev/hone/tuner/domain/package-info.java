/**
 * Reads from a program what to test it on: the valid values of its integers, the constants at which its result changes
 * course, and the elements that it never uses. Depends on the front end's two forms, the code generator's
 * numerics and index checks, and the model.
 */
package dev.hone.tuner.domain;
