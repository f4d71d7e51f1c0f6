package dev.hone.codegen.schedule;

import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.Extent;
import dev.hone.model.HoneException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What knobs are called in a group of stages. The largest kind of matmul has {@code matmul.tile}, the next has
 * {@code matmul2.tile}, and so on. Any other knob has one name.
 */
public final class KnobNames {
    /** In a whole function, more would widen the space faster than they improve it. The rest keep their defaults. */
    private static final int MAX_TUNED_MATMULS = 3;

    /** As many as row-tile fusion joins. */
    private static final int MAX_MATMULS_IN_STAGE = 16;

    private static final Set<String> ALL = Knobs.all().stream()
            .flatMap(knob -> IntStream.range(0, MAX_MATMULS_IN_STAGE).mapToObj(rank -> numbered(knob, rank)))
            .collect(Collectors.toUnmodifiableSet());

    private static final Pattern STAGE = Pattern.compile("^stage[1-9][0-9]{0,8}\\.");

    /** Matmuls that are tuned alike. Row-tile fusion changes only their rows. */
    private record Kind(Extent k, Extent columns) {
        Kind(Stage.Matmul matmul) {
            this(matmul.k(), matmul.columns());
        }
    }

    private final List<Kind> kinds;

    private KnobNames(Collection<Stage> stages, int maxKinds) {
        kinds = stages.stream()
                .filter(Stage.Matmul.class::isInstance)
                .map(Stage.Matmul.class::cast)
                .sorted(Comparator.comparingDouble(matmul -> -matmul.work()))
                .map(Kind::new)
                .distinct()
                .limit(maxKinds)
                .toList();
    }

    /** The stages are those before any fusion, so that a name means the same in every configuration. */
    static KnobNames inFunction(Collection<Stage> stages) {
        return new KnobNames(stages, MAX_TUNED_MATMULS);
    }

    /** The names do not depend on the function around the stage. */
    static KnobNames inStage(Stage stage) {
        return new KnobNames(
                stage instanceof Stage.RowTiles fused ? fused.members().values() : List.of(stage),
                MAX_MATMULS_IN_STAGE);
    }

    /** Whether a name in a configuration is a knob's, and not one of the kernel's own. */
    public static boolean isKnob(String name) {
        return ALL.contains(withoutStage(name));
    }

    /** What a knob of one {@link DistinctStage} is called in its function, such as {@code stage3.matmul.tile}. */
    public static String ofStage(int number, String name) {
        return "stage" + number + "." + name;
    }

    /** One such stage's knobs in a configuration, without their prefix. */
    public static Map<String, String> own(int number, Map<String, String> configuration) {
        String prefix = ofStage(number, "");
        return configuration.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .collect(Collectors.toMap(entry -> entry.getKey().substring(prefix.length()), Map.Entry::getValue));
    }

    public static boolean isOfStage(String name) {
        return STAGE.matcher(name).lookingAt();
    }

    private static String withoutStage(String name) {
        return STAGE.matcher(name).replaceFirst("");
    }

    /** Throws a {@link HoneException} unless all are the names of knobs. */
    public static void requireKnobs(Collection<String> names) {
        for (String name : names) {
            if (!isKnob(name)) {
                throw HoneException.usage("there is no knob `%s`%s"
                        .formatted(
                                name,
                                Suggestions.nearest(name, ALL.stream().sorted().toList())
                                        .map(nearest -> "; did you mean `" + nearest + "`?")
                                        .orElse("")));
            }
        }
    }

    /** Empty for a matmul that has no knobs of its own. */
    Optional<String> of(Choices.Request request) {
        int rank = request.matmul().map(Kind::new).map(kinds::indexOf).orElse(0);
        return rank < 0 ? Optional.empty() : Optional.of(numbered(request.knob(), rank));
    }

    private static String numbered(Knob<?> knob, int rank) {
        return rank == 0 ? knob.name() : knob.name().replace("matmul.", "matmul" + (rank + 1) + ".");
    }
}
