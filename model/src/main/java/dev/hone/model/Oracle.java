package dev.hone.model;

import java.io.Serializable;
import java.util.List;

/** What tells the right outputs. */
public sealed interface Oracle extends Serializable permits Reference, Oracle.Baseline {
    /** What marks the results of a problem that has no reference. */
    String CONSISTENCY_ONLY = "consistency only";

    Reference.Traits traits();

    /** The code that a worker must compile to consult it. */
    List<Code> kernels();

    /**
     * The default configuration itself, so that candidates can only be shown to agree with it.
     *
     * @param checked tells whether inputs are valid
     * @param plain gives the results, with no schedule
     */
    record Baseline(Checked checked, Code plain, Reference.Traits traits) implements Oracle {
        @Override
        public List<Code> kernels() {
            return List.of(checked.code(), plain);
        }
    }
}
