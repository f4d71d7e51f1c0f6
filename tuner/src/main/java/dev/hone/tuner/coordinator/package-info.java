/**
 * Shares each device's jobs out among workers that come and go. All of it is plain state but {@link
 * dev.hone.tuner.coordinator.Coordinator}, the actor around it. Depends on {@code tuning} and the worker's messages.
 */
package dev.hone.tuner.coordinator;
