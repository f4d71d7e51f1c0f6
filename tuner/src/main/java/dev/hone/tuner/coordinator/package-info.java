/**
 * Shares a run's campaigns out among workers that come and go. All of it is plain state but {@link
 * dev.hone.tuner.coordinator.Coordinator}, the actor around it.
 */
package dev.hone.tuner.coordinator;
