/** The commands, and what they write to the terminal. Results go to standard output, and all else to standard error. */
package dev.hone.cli;
