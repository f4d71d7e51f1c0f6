package dev.hone.tuner.bundle;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.hone.model.Device;
import dev.hone.model.Outcome;
import dev.hone.results.RangeSplit;
import dev.hone.results.SizeResult;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A record of a results file. A change to any of these, or to what they hold, needs a new {@link RecordedResults#VERSION}. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = ResultRecord.Heading.class, name = "heading"),
    @JsonSubTypes.Type(value = ResultRecord.Trial.class, name = "trial"),
    @JsonSubTypes.Type(value = ResultRecord.Final.class, name = "final"),
    @JsonSubTypes.Type(value = ResultRecord.Obstacle.class, name = "obstacle"),
    @JsonSubTypes.Type(value = ResultRecord.Peak.class, name = "peak"),
    @JsonSubTypes.Type(value = ResultRecord.AtSize.class, name = "size"),
    @JsonSubTypes.Type(value = ResultRecord.Divided.class, name = "split"),
    @JsonSubTypes.Type(value = ResultRecord.Unserved.class, name = "unserved")
})
sealed interface ResultRecord {
    /** The first record. The device is the one that measured. */
    record Heading(
            String bundle,
            Origin origin,
            Device device,
            @JsonProperty("lots") List<BundleTask> tasks) implements ResultRecord {}

    /** What became of some work on one of the heading's tasks. */
    sealed interface Event extends ResultRecord {
        /** Its place in the heading's list. */
        int task();

        /** How long the work took, with its checks. */
        Duration took();
    }

    /** A candidate's outcome. One that passed gets another if it fails later, as a baseline or a finalist, or is measured again. */
    record Trial(@JsonProperty("lot") int task, Duration took, String key, Outcome outcome) implements Event {}

    /** A final in which all passed. */
    record Final(@JsonProperty("lot") int task, Duration took, List<Finalist> finalists, List<String> warnings)
            implements Event {
        Map<String, Outcome.Measured> outcomes() {
            return byKey(finalist -> (Outcome.Measured) finalist.outcome());
        }

        Map<String, List<Double>> rounds() {
            return byKey(Finalist::rounds);
        }

        private <T> Map<String, T> byKey(Function<Finalist, T> value) {
            return finalists.stream().collect(toImmutableMap(Finalist::key, value));
        }
    }

    /** Why none of the task's candidates can be judged. */
    record Obstacle(@JsonProperty("lot") int task, Duration took, String reason) implements Event {}

    /**
     * One of the roofline's probes.
     *
     * @param work the operations or the bytes of one call
     */
    record Peak(String ceiling, double work, Outcome outcome) implements ResultRecord {}

    /** What became of some work on a range, whose anchors are among the heading's tasks. */
    sealed interface OfRange extends ResultRecord {
        String kernel();

        /** As on the command line, with its typical sizes. */
        String range();
    }

    record AtSize(String kernel, String range, Duration took, SizeResult result) implements OfRange {}

    /** Every part has passed its checks. A later one takes its place. */
    record Divided(String kernel, String range, RangeSplit split) implements OfRange {}

    /** Why the range can have no winner. */
    record Unserved(String kernel, String range, String reason) implements OfRange {}

    /** Its rounds are in nanoseconds a call. */
    record Finalist(String key, Outcome outcome, List<Double> rounds) {}
}
