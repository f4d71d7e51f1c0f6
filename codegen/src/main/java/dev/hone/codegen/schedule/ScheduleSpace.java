package dev.hone.codegen.schedule;

import dev.hone.codegen.controlflow.EmittedKernel;
import java.util.List;
import java.util.Map;

/** The ways to run one program on one device. Every combination of the knobs' values is a valid one. */
public interface ScheduleSpace {
    List<Tunable> knobs();

    /** The configuration of the plainest code: slow, and right if anything is. */
    Map<String, String> unscheduled();

    default boolean isUnscheduled(Map<String, String> configuration) {
        return configuration.entrySet().containsAll(unscheduled().entrySet());
    }

    /**
     * A knob that the configuration leaves out takes its default, and one that this program lacks is ignored, since
     * another variant of its kernel may have it. A name that is no knob's is an error.
     */
    EmittedKernel emit(Map<String, String> configuration);

    /** The multiplications and additions of its matmuls, or 0 if they cannot be counted. */
    default double matmulOperations() {
        return 0;
    }
}
