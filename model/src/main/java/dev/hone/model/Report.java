package dev.hone.model;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/** What a worker says about a job, as soon as it knows. */
public sealed interface Report extends Serializable {
    /** One candidate of a {@link Job.Measure}, or a baseline that has proved far faster than its score. */
    record Trial(String candidate, Outcome outcome) implements Report {}

    /** The baseline failed here. Nothing can be ranked without it, so the rest of the job is left undone. */
    record BaselineFailed(String candidate, Failure failure) implements Report {}

    /**
     * The finalists of a {@link Job.Compare}, and the weaknesses that their checks had.
     *
     * @param rounds for each that passed, by its key, the nanoseconds a call in each round. All have the same rounds
     */
    record Finals(List<Trial> trials, Map<String, List<Double>> rounds, List<String> warnings) implements Report {
        public static final int MIN_ROUNDS = 9;
    }

    /** The result of a {@link Job.TimeStages}. One that fails is reported as a rejected {@link Trial}. */
    record StagesTimed(StageTimes times) implements Report {}

    /** The problem's reference gives no result, so no candidate can be judged. */
    record Unjudgeable(String reason) implements Report {}

    /**
     * The library passed every check.
     *
     * @param archive the static library, from which the shared one is linked
     * @param extensions the instruction sets that it asks of a CPU, by LLVM's names
     */
    @SuppressWarnings("ArrayRecordComponent") // Written to files, and never compared.
    record Linked(byte[] shared, byte[] archive, List<String> extensions) implements Report {}

    /** The library's variants that failed their check, by the candidate's key. */
    record Unlinked(Map<String, Failure> failures) implements Report {}
}
