/** Turns stored winners into a library, its header and the manifest, and writes them out. */
package dev.hone.tuner.export;
