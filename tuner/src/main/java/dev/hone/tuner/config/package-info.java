/**
 * Reads TOML: values that know their positions, the expressions in strings, and the profiles that size a search. Depends
 * on the front end and the model.
 */
package dev.hone.tuner.config;
