/** The few values that every part of Hone speaks. Depends on {@code java.base} alone. */
package dev.hone.model;
