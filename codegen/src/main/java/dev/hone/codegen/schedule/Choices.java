package dev.hone.codegen.schedule;

import dev.hone.codegen.ir.Stage;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Where a stage reads its knobs. Each read gives the values that are worth trying, with the default first. A knob that is
 * read twice has the same value both times.
 */
public final class Choices {
    /** One read of a knob, which may be a matmul's own. */
    record Request(Knob<?> knob, Optional<Stage.Matmul> matmul, List<String> values) {
        String byDefault() {
            return values.getFirst();
        }
    }

    private final Function<Request, String> source;
    private final Optional<Stage.Matmul> matmul;
    private final Map<String, String> read = new HashMap<>();

    Choices(Function<Request, String> source) {
        this(source, Optional.empty());
    }

    private Choices(Function<Request, String> source, Optional<Stage.Matmul> matmul) {
        this.source = source;
        this.matmul = matmul;
    }

    /** For a stage that is not tuned. */
    public static Choices defaults() {
        return new Choices(Request::byDefault);
    }

    /** For code with no matmul stage. A knob that the values leave out takes its default. */
    public static Choices of(Map<String, String> values) {
        return of(values, KnobNames.inFunction(List.of()));
    }

    static Choices of(Map<String, String> values, KnobNames names) {
        KnobNames.requireKnobs(values.keySet());
        return new Choices(request -> names.of(request).map(values::get).orElseGet(request::byDefault));
    }

    /** For the knobs that each kind of matmul has to itself. */
    public Choices forMatmul(Stage.Matmul matmul) {
        return new Choices(source, Optional.of(matmul));
    }

    /** The values, and any other that is configured, are cut down to {@code max}. */
    public long count(Knob.Count knob, long max, long... values) {
        return Math.min(max, read(knob, Arrays.stream(values).mapToObj(value -> Math.clamp(value, 1L, max))));
    }

    public <T> T choice(Knob.Choice<T> knob, T byDefault) {
        return read(knob, Stream.concat(Stream.of(byDefault), knob.values().stream()));
    }

    public boolean flag(Knob.Flag knob, boolean byDefault) {
        return read(knob, Stream.of(byDefault, !byDefault));
    }

    public Knob.Tile.Size tile(Knob.Tile knob, List<Knob.Tile.Size> values) {
        return read(knob, values.stream());
    }

    private <T> T read(Knob<T> knob, Stream<T> values) {
        Request request =
                new Request(knob, matmul, values.map(Knob::spell).distinct().toList());
        return knob.parse(knob.name(), read.computeIfAbsent(knob.name(), _ -> source.apply(request)));
    }
}
