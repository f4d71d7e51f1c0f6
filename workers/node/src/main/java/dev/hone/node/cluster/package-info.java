/**
 * Carries a worker's requests and messages between hosts: addresses, keys, cluster membership and the daemon. It knows
 * nothing of what is scheduled.
 */
package dev.hone.node.cluster;
