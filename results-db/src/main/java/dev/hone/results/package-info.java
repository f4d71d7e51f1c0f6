/** The SQLite database of trials, winners and exports. Depends on the model. */
package dev.hone.results;
