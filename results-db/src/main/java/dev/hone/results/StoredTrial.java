package dev.hone.results;

import dev.hone.model.Outcome;
import java.util.SequencedMap;

/** A candidate's configuration and what became of it. */
public record StoredTrial(String key, SequencedMap<String, String> configuration, Outcome outcome) {}
