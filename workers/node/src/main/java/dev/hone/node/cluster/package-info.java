/**
 * Carries a worker's orders and notices between hosts: addresses, keys, cluster membership and the daemon. It knows
 * nothing of what is scheduled.
 */
package dev.hone.node.cluster;
