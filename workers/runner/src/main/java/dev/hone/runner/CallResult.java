package dev.hone.runner;

import dev.hone.model.Checked;
import java.io.Serializable;
import java.util.List;

/** How one call of a kernel ended. The details mean something only if a SIMT kernel's status is not 0. */
public record CallResult(int status, List<Long> details) implements Serializable {
    String describe(List<Checked.Fault> faults) {
        return faults.get(status - 1).describe(details);
    }
}
