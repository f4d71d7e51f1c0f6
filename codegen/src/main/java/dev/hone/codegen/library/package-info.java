/** The public face of an exported library: its status codes, and the functions that dispatch on shape. */
package dev.hone.codegen.library;
