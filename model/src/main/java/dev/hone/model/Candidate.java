package dev.hone.model;

import java.io.Serializable;
import java.util.Optional;

/**
 * One implementation of a problem. The key covers everything that its result depends on.
 *
 * @param checked for a SIMT kernel, the same launch in checked mode
 * @param rewrite empty for a schedule of the reference itself
 */
public record Candidate(String key, Code code, Optional<Checked> checked, Optional<Rewrite> rewrite)
        implements Serializable {
    public Candidate(String key, Code code) {
        this(key, code, Optional.empty(), Optional.empty());
    }
}
