package dev.hone.tuner.kernel;

import com.google.common.collect.Lists;
import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.Problem;
import dev.hone.model.Scalar;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Turns one {@code [kernels.NAME]} table into a kernel, or reports all that is wrong with it. */
public final class EntryReader {
    private static final List<String> KEYS = List.of(
            "shapes",
            "tune",
            "constraints",
            "args",
            "buffers",
            "in_place",
            "reference",
            "file",
            "function",
            "rtol",
            "atol");
    private static final List<String> LAUNCH_KEYS = List.of("grid", "block");

    // Bounds the recursion through the names of `tune`.
    private static final int MAX_TUNED = 200;
    // Bounds the recursion through arguments that use one another.
    private static final int MAX_ARGUMENTS = 200;

    private final Setting entry;
    private final Map<String, Setting> settings;
    private final Definition function;
    private final ErrorCollector errors = new ErrorCollector();

    private final EntryNames names;

    /** By their boxes. */
    private final SequencedMap<Shape, Shape> shapes = new LinkedHashMap<>();

    private final SequencedMap<String, List<Scalar>> tune = new LinkedHashMap<>();
    private final Map<String, NumericExpression> arguments = new LinkedHashMap<>();
    private final List<NumericExpression> constraints = new ArrayList<>();
    private final Map<String, InputSource> buffers = new HashMap<>();

    private final Map<String, BufferSettings> bufferSettings = new LinkedHashMap<>();

    private EntryReader(Setting entry, Definition function) {
        this.entry = entry;
        this.settings = entry.table();
        this.function = function;
        names = new EntryNames(function, errors);
    }

    /**
     * The kernel of an entry whose function has been found.
     *
     * @param directory what the entry's file names are relative to
     * @param findReference the function that a {@code reference} setting names
     */
    public static Kernel read(
            Setting entry, Definition function, Path directory, Function<Setting, Definition> findReference) {
        if (function.hasBrokenSignature()) {
            throw entry.keyError("this entry cannot be read until the signature at %s is corrected"
                    .formatted(function.header().span()));
        }
        return new EntryReader(entry, function).read(directory, findReference);
    }

    private Kernel read(Path directory, Function<Setting, Definition> findReference) {
        settings.values().forEach(this::checkKey);
        readValues("shapes", setting -> setting.nonEmptyItems().forEach(this::readShapes));
        readValues("tune", this::readTune);
        readValues("args", this::readArguments);
        with("constraints", setting -> each(setting.items(), item -> constraints.add(item.expression())));
        with("buffers", setting -> each(setting.table().values(), item -> readBuffer(item, directory)));
        InPlace inPlace =
                attempt("in_place", setting -> InPlace.read(setting, function)).orElse(InPlace.NONE);
        Launching launching = function.isLaunched()
                ? new Launching(extents("grid"), extents("block"), bufferSettings, inPlace)
                : Launching.of(inPlace);
        Optional<ReferenceFunction> reference =
                attempt("reference", setting -> ReferenceFunction.of(setting, findReference.apply(setting)));
        TunedValues values = new TunedValues(function, tune, arguments, constraints);
        if (function.isLaunched() && settings.containsKey("reference") && reference.isEmpty()) {
            names.markIncomplete();
        }
        // An integer that the reference takes at run time is no size, and the reference shows which values it may have.
        reference.stream()
                .flatMap(named -> named.function().parameters(Kind.SCALAR).stream())
                .filter(name -> function.required().contains(name)
                        && function.parameters(Kind.SCALAR).contains(name)
                        && !names.given().contains(name))
                .forEach(name -> buffers.putIfAbsent(name, InputSource.SEEDED));
        names.check(
                entry,
                values,
                launching.expressions().toList(),
                buffers.keySet(),
                reference.map(ReferenceFunction::named).orElse(List.of()));
        reference.ifPresent(named -> errors.run(() -> named.requireParametersFrom(function, names.given())));
        // A runtime scalar's default in the source is its test value, unless the entry has another.
        function.testValues().forEach((name, value) -> {
            if (!names.given().contains(name)) {
                buffers.putIfAbsent(name, InputSource.fill(value, name));
            }
        });
        Checking checking = new Checking(buffers, reference, tolerance());
        errors.throwIfAny();
        return new Kernel(
                        entry.key(),
                        function,
                        names.ofShape(),
                        List.copyOf(shapes.values()),
                        values,
                        launching,
                        checking)
                .cut();
    }

    private List<NumericExpression> extents(String key) {
        List<NumericExpression> extents = new ArrayList<>();
        if (!settings.containsKey(key)) {
            names.markIncomplete();
            errors.add(entry.keyError(
                    "an Ave kernel needs `" + key + "`",
                    key.equals("grid")
                            ? "add the number of blocks, as in: grid = [\"cdiv(n, 256)\"]"
                            : "add the threads of a block, as in: block = [256]"));
        }
        readValues(key, setting -> extents.addAll(Launching.extents(setting)));
        return extents;
    }

    private void checkKey(Setting setting) {
        List<String> known = function.isLaunched()
                ? Stream.concat(KEYS.stream(), LAUNCH_KEYS.stream()).toList()
                : KEYS;
        if (known.contains(setting.key())) {
            return;
        }
        if (LAUNCH_KEYS.contains(setting.key())) {
            errors.add(setting.keyError(
                    "`" + setting.key() + "` does not apply to a tensor function", "Hone chooses its schedule"));
        } else {
            errors.add(setting.unknownKey(known));
            names.markIncomplete();
        }
    }

    private void readShapes(Setting table) {
        SequencedMap<String, List<Shape>> choices = new LinkedHashMap<>();
        each(table.table().values(), size -> {
            names.claim(size, "shapes", function.sizes());
            choices.put(size.key(), choices(size, SizeReader::read));
        });
        if (choices.size() < table.table().size()) {
            return;
        }
        Set<String> expected = shapes.isEmpty()
                ? choices.keySet()
                : shapes.firstEntry().getKey().bounds().keySet();
        if (!expected.equals(choices.keySet())) {
            throw table.error("this shape gives %s, but the first gives %s".formatted(choices.keySet(), expected));
        }
        // A double, since the count can pass any integer.
        double count = choices.values().stream().mapToDouble(List::size).reduce(1, (left, right) -> left * right);
        boolean tooMany = count > Kernel.MAX_SHAPES;
        if (!tooMany) {
            for (List<Shape> sizes : Lists.cartesianProduct(List.copyOf(choices.values()))) {
                Shape shape = sizes.stream()
                        .reduce(Shape.EMPTY, Shape::with)
                        .requireFewRanges(message -> table.error(message));
                Kernel.addOnce(shapes, shape, message -> table.error(message));
            }
        }
        if (tooMany || shapes.size() > Kernel.MAX_SHAPES) {
            throw table.error("a kernel may have at most " + Kernel.MAX_SHAPES
                    + " shapes, and lists expand to every combination");
        }
    }

    private void readTune(Setting table) {
        if (table.table().size() > MAX_TUNED) {
            throw table.keyError("`tune` may have at most " + MAX_TUNED + " names");
        }
        each(table.table().values(), values -> {
            names.claim(values, "tune", function.constants());
            tune.put(values.key(), choices(values, Setting::scalar));
        });
    }

    private static <T> List<T> choices(Setting list, Function<Setting, T> reader) {
        return list.nonEmptyItems().stream().map(reader).distinct().toList();
    }

    private void readArguments(Setting table) {
        if (table.table().size() > MAX_ARGUMENTS) {
            throw table.keyError("`args` may have at most " + MAX_ARGUMENTS + " entries");
        }
        each(table.table().values(), argument -> {
            names.claim(argument, "args", function.constantsAndScalars());
            if (argument.value() instanceof String) {
                arguments.put(argument.key(), argument.expression());
            } else if (!function.parameters(Kind.SCALAR).contains(argument.key())) {
                arguments.put(argument.key(), NumericExpression.constant(argument.span(), argument.scalar()));
            } else {
                buffers.put(argument.key(), InputSource.fill(argument, argument.key()));
            }
        });
    }

    private void readBuffer(Setting table, Path directory) {
        names.require(table, "buffers", function.parameters(Kind.SCALAR, Kind.TENSOR));
        if (names.given().contains(table.key())) {
            throw table.keyError("`" + table.key() + "` already has a value in `shapes` or `args`");
        }
        buffers.put(table.key(), InputSource.read(table, directory, function));
        bufferSettings.put(table.key(), BufferSettings.read(table));
    }

    private Problem.Tolerance tolerance() {
        double relative = attempt("rtol", EntryReader::nonNegative).orElse(0.0);
        return attempt("atol", EntryReader::nonNegative)
                .<Problem.Tolerance>map(absolute -> new Problem.Tolerance.Fixed(relative, absolute))
                .orElse(new Problem.Tolerance.Derived(relative));
    }

    private static double nonNegative(Setting setting) {
        if (setting.number() < 0) {
            throw setting.error("`" + setting.key() + "` cannot be negative");
        }
        return setting.number();
    }

    private <T> Optional<T> attempt(String key, Function<Setting, T> reader) {
        return entry.find(key).flatMap(setting -> errors.attempt(() -> reader.apply(setting)));
    }

    private void readValues(String key, Consumer<Setting> reader) {
        with(key, setting -> {
            try {
                reader.accept(setting);
            } catch (CompileException failure) {
                names.markIncomplete();
                throw failure;
            }
        });
    }

    private void with(String key, Consumer<Setting> reader) {
        entry.find(key).ifPresent(setting -> errors.run(() -> reader.accept(setting)));
    }

    private <T> void each(Iterable<T> items, Consumer<T> reader) {
        items.forEach(item -> errors.run(() -> reader.accept(item)));
    }
}
