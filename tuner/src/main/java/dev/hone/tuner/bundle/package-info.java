/**
 * Measuring on a node that has no network and no toolchain: packing a bundle, the session that runs there, its results
 * file, and the import. Depends on {@code tuning}, the worker and the database. {@link
 * dev.hone.tuner.bundle.BundleSession} and all that it uses run on the node, without the front end, the emitters or SQLite.
 */
package dev.hone.tuner.bundle;
