package dev.hone.codegen.schedule;

import dev.hone.codegen.schedule.Choices.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One configuration for a whole function, in which stages share the knobs that have the same name. The first stage to
 * read a knob sets its default, and the values that the search tries.
 */
public final class SharedKnobs {
    /** A request, under its name in the function, and the value that it got. */
    record Read(Request request, String name, String value) {}

    private final KnobNames names;
    private final Map<String, String> given;
    private final Map<String, String> values;
    private final SequencedMap<String, Tunable> offered = new LinkedHashMap<>();

    private final Function<Request, String> defaults;

    SharedKnobs(KnobNames names, Map<String, String> configuration) {
        this(names, configuration, Request::byDefault);
    }

    private SharedKnobs(KnobNames names, Map<String, String> configuration, Function<Request, String> defaults) {
        KnobNames.requireKnobs(configuration.keySet());
        this.names = names;
        this.defaults = defaults;
        given = configuration;
        values = new HashMap<>(configuration);
    }

    /** For some stages with values and defaults of their own. A value that was given here comes before those defaults. */
    SharedKnobs within(KnobNames theirs, Map<String, String> own) {
        return new SharedKnobs(
                theirs, own, request -> names.of(request).map(given::get).orElseGet(request::byDefault));
    }

    /** The knobs of code that has no stages. */
    public static List<Tunable> offeredBy(Consumer<Choices> reader) {
        SharedKnobs knobs = new SharedKnobs(KnobNames.inFunction(List.of()), Map.of());
        knobs.explore(List.of(), reader);
        return knobs.offered();
    }

    /** Runs some code, and gives what it has read in order. */
    List<Read> read(Consumer<Choices> reader) {
        return read(reader, Map.of());
    }

    private List<Read> read(Consumer<Choices> reader, Map<String, String> overrides) {
        List<Read> reads = new ArrayList<>();
        reader.accept(new Choices(request -> names.of(request)
                .map(name -> {
                    String value =
                            overrides.getOrDefault(name, values.computeIfAbsent(name, _ -> defaults.apply(request)));
                    // An error must call the knob by the name that the user typed.
                    var _ = request.knob().parse(name, value);
                    reads.add(new Read(request, name, value));
                    return value;
                })
                .orElseGet(request::byDefault)));
        return reads;
    }

    /**
     * Offers the knobs that some code reads, under either value of each flag on which other knobs depend.
     *
     * @param earlier what was read on the way to that code
     * @return what it reads by default
     */
    List<Read> explore(List<Read> earlier, Consumer<Choices> reader) {
        return explore(earlier, reader, Map.of());
    }

    private List<Read> explore(List<Read> earlier, Consumer<Choices> reader, Map<String, String> fixed) {
        List<Read> reads = read(reader, fixed);
        List<Read> known = Stream.concat(earlier.stream(), reads.stream()).toList();
        reads.forEach(read -> offer(read, known));
        Map<String, String> path = new HashMap<>(fixed);
        for (Read read : reads) {
            if (!path.containsKey(read.name) && isCondition(read.request.knob())) {
                path.put(read.name, Knob.spell(!Boolean.parseBoolean(read.value)));
                explore(earlier, reader, path);
                path.put(read.name, read.value);
            }
        }
        return reads;
    }

    private static boolean isCondition(Knob<?> knob) {
        return knob instanceof Knob.Flag flag
                && Knobs.all().stream().anyMatch(other -> other.activeWhen().containsKey(flag));
    }

    /**
     * A declared condition is kept only if it held at every read. So a knob is always active once one of the stages that
     * share it has no choice of the flag, as a large matmul has no choice of {@code matmul.dots}.
     */
    private void offer(Read read, List<Read> known) {
        Request request = read.request;
        Map<String, String> held = new HashMap<>();
        request.knob()
                .activeWhen()
                .forEach((flag, value) -> known.stream()
                        .filter(other -> other.request.knob().equals(flag) && other.value.equals(Knob.spell(value)))
                        .filter(other -> other.request.matmul().equals(request.matmul()))
                        .forEach(other -> held.put(other.name, other.value)));
        Tunable first = offered.get(read.name);
        if (first != null) {
            held.entrySet().retainAll(first.activeWhen().entrySet());
        }
        List<String> tried = first != null
                ? first.values()
                : Stream.concat(Stream.of(read.value), request.values().stream())
                        .distinct()
                        .toList();
        offered.put(read.name, new Tunable(request.knob(), read.name, tried, Map.copyOf(held)));
    }

    List<Tunable> offered() {
        return List.copyOf(offered.values());
    }
}
