/**
 * The tensor language's front door: from a source to diagnostics, function headers and specialized graphs. Other
 * modules use this package and none below it.
 */
package dev.hone.frontend.tensor;
