/**
 * Turns stored winners into a library, its header and the manifest, and writes them out. Depends on {@code plan}, {@code
 * codegen.export} and the database, and not on {@code tuning}.
 */
package dev.hone.tuner.export;
