/** Writes files whole, and only over those that Hone wrote. It knows nothing of what an export or a report holds. */
package dev.hone.tuner.output;
