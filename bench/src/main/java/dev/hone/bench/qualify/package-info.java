/**
 * The archive that qualifies a device. {@link dev.hone.bench.qualify.BuildCommand} makes it with the whole toolchain.
 * {@link dev.hone.bench.qualify.QualifyCommand} runs in it, and may use only what a bundle carries: no front end and no
 * code generator.
 */
package dev.hone.bench.qualify;
