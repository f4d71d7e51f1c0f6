package dev.hone.results;

import dev.hone.model.KeyBuilder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/**
 * How a range is served. Shapes are written as on the command line.
 *
 * @param parts they hold every size of the range once
 * @param mean the geometric mean over the sizes that stand for the range
 */
public record RangeSplit(List<Part> parts, SizeTime mean) {
    /**
     * A box of sizes, and the variant that serves it.
     *
     * @param anchor the shape that the variant was tuned as, whose ranges contain the box
     * @param key of the variant's trial
     * @param times by each exact shape of the box at which the variant was checked
     */
    public record Part(
            String box,
            String anchor,
            String key,
            SequencedMap<String, String> configuration,
            SequencedMap<String, SizeTime> times) {}

    /** Equal for splits that run the same code at every size. */
    public String key() {
        return new KeyBuilder()
                .each(parts, (key, part) -> key.add(part.box, part.key))
                .build();
    }

    /** What stands for a configuration in its winner. */
    public SequencedMap<String, String> configuration() {
        return new LinkedHashMap<>(
                Map.of("variants", Integer.toString(variants().size())));
    }

    /** The keys of its variants. */
    public List<String> variants() {
        return parts.stream().map(Part::key).distinct().toList();
    }
}
