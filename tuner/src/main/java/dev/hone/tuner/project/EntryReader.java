package dev.hone.tuner.project;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.Scalar;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Consumer;

/** Turns one {@code [kernels.NAME]} table into a kernel, or reports all that is wrong with it. */
final class EntryReader {
    private static final List<String> KEYS = List.of(
            "shapes", "tune", "constraints", "args", "buffers", "reference", "file", "function", "rtol", "atol");

    private static final int MAXIMUM_COMBINATIONS = 100_000;
    // Bounds the recursion through arguments that use one another.
    private static final int MAXIMUM_ARGUMENTS = 200;

    private final Setting entry;
    private final Map<String, Setting> settings;
    private final Definition function;
    private final Problems problems = new Problems();

    /** For each parameter that has a value, the key that gives it: shapes, tune or args. */
    private final Map<String, String> givenBy = new LinkedHashMap<>();

    private final Set<Shape> shapes = new LinkedHashSet<>();
    private final SequencedMap<String, List<Scalar>> tune = new LinkedHashMap<>();
    private final Map<String, Expression> arguments = new LinkedHashMap<>();
    private final List<Expression> constraints = new ArrayList<>();
    private final Map<String, InputSource> buffers = new HashMap<>();

    /** Cleared by an error after which a missing value is more likely its consequence than another mistake. */
    private boolean namesAreComplete = true;

    private EntryReader(Setting entry, Definition function) {
        this.entry = entry;
        this.settings = entry.table();
        this.function = function;
    }

    static Kernel read(Setting entry, Catalog catalog) {
        Definition function = catalog.functionOf(entry);
        if (function.hasBrokenSignature()) {
            throw entry.keyError("this entry cannot be read until the signature at %s is mended"
                    .formatted(function.header().span()));
        }
        return new EntryReader(entry, function).read(catalog);
    }

    private Kernel read(Catalog catalog) {
        settings.values().forEach(this::checkKey);
        readValues("shapes", setting -> setting.nonEmptyItems().forEach(this::readShapes));
        readValues("tune", this::readTune);
        readValues("args", this::readArguments);
        with("constraints", setting -> each(setting.items(), item -> constraints.add(ExpressionParser.parse(item))));
        with("buffers", setting -> each(setting.table().values(), item -> readBuffer(item, catalog.directory())));
        if (namesAreComplete) {
            checkNames();
        }
        Optional<ReferenceFunction> reference = Optional.ofNullable(settings.get("reference"))
                .flatMap(setting ->
                        problems.attempt(() -> new ReferenceFunction(setting, catalog.referenceOf(setting, function))));
        reference.ifPresent(named -> problems.run(() -> named.requireParametersFrom(function)));
        Checking checking = new Checking(buffers, reference, tolerance("rtol"), tolerance("atol"));
        problems.throwIfAny();
        return new Kernel(
                entry.key(), function, List.copyOf(shapes), new TunedValues(tune, arguments, constraints), checking);
    }

    private void checkKey(Setting setting) {
        if (setting.key().equals("grid") || setting.key().equals("block")) {
            problems.add(setting.keyError(
                    "`" + setting.key() + "` does not apply to a tensor function", "Hone chooses its schedule"));
        } else if (!KEYS.contains(setting.key())) {
            problems.add(setting.unknownKey(KEYS));
            namesAreComplete = false;
        }
    }

    private void readShapes(Setting table) {
        SequencedMap<String, List<Long>> choices = new LinkedHashMap<>();
        each(table.table().values(), size -> {
            claim(size, "shapes", Kind.CONSTEXPR);
            choices.put(
                    size.key(),
                    size.nonEmptyItems().stream()
                            .map(Setting::integer)
                            .distinct()
                            .toList());
        });
        if (choices.size() < table.table().size()) {
            return;
        }
        Set<String> expected = shapes.isEmpty()
                ? choices.keySet()
                : shapes.iterator().next().sizes().keySet();
        if (!expected.equals(choices.keySet())) {
            throw table.error("this shape gives %s, but the first gives %s".formatted(choices.keySet(), expected));
        }
        boolean tooMany = TunedValues.count(choices) > Kernel.MAXIMUM_SHAPES;
        if (!tooMany) {
            TunedValues.combinations(choices).forEach(sizes -> shapes.add(new Shape(sizes)));
        }
        if (tooMany || shapes.size() > Kernel.MAXIMUM_SHAPES) {
            throw table.error("a kernel may have at most " + Kernel.MAXIMUM_SHAPES + " shapes, and lists multiply out");
        }
    }

    private void readTune(Setting table) {
        each(table.table().values(), values -> {
            claim(values, "tune", Kind.CONSTEXPR);
            tune.put(
                    values.key(),
                    values.nonEmptyItems().stream()
                            .map(Setting::scalar)
                            .distinct()
                            .toList());
        });
        if (TunedValues.count(tune) > MAXIMUM_COMBINATIONS) {
            throw table.keyError("`tune` has %.0f combinations, and the limit is %d"
                    .formatted(TunedValues.count(tune), MAXIMUM_COMBINATIONS));
        }
    }

    private void readArguments(Setting table) {
        if (table.table().size() > MAXIMUM_ARGUMENTS) {
            throw table.keyError("`args` may have at most " + MAXIMUM_ARGUMENTS + " entries");
        }
        each(table.table().values(), argument -> {
            claim(argument, "args", Kind.CONSTEXPR, Kind.SCALAR);
            if (argument.value() instanceof String) {
                arguments.put(argument.key(), ExpressionParser.parse(argument));
            } else if (function.constexprs().contains(argument.key())) {
                arguments.put(argument.key(), Expression.constant(argument.span(), argument.scalar()));
            } else {
                buffers.put(argument.key(), InputSource.fill(argument, argument.key()));
            }
        });
    }

    private void readBuffer(Setting table, Path directory) {
        requireParameter(table, "buffers", Kind.SCALAR, Kind.TENSOR);
        if (givenBy.containsKey(table.key())) {
            throw table.keyError("`" + table.key() + "` already has a value in `args`");
        }
        buffers.put(table.key(), InputSource.read(table, directory));
    }

    private OptionalDouble tolerance(String key) {
        Setting setting = settings.get(key);
        Optional<Double> value = setting == null
                ? Optional.empty()
                : problems.attempt(() -> {
                    if (setting.number() < 0) {
                        throw setting.error("`" + key + "` cannot be negative");
                    }
                    return setting.number();
                });
        return value.map(OptionalDouble::of).orElse(OptionalDouble.empty());
    }

    private void claim(Setting setting, String section, Kind... kinds) {
        if (!function.parameters(kinds).contains(setting.key())) {
            namesAreComplete = false;
        }
        requireParameter(setting, section, kinds);
        String first = givenBy.computeIfAbsent(setting.key(), _ -> section);
        if (!first.equals(section)) {
            throw setting.keyError("`%s` is given by both `%s` and `%s`".formatted(setting.key(), first, section));
        }
    }

    private void requireParameter(Setting setting, String section, Kind... kinds) {
        String name = setting.key();
        if (function.parameters(kinds).contains(name)) {
            return;
        }
        if (!function.parameters(Kind.values()).contains(name)) {
            throw setting.keyError(
                    "`%s` has no parameter `%s`".formatted(function.name(), name),
                    Problems.suggest(name, function.parameters(kinds)));
        }
        String advice = function.constexprs().contains(name)
                ? "it is a constexpr, which takes its value from `shapes`, `tune` or `args`"
                : function.parameters(Kind.SCALAR).contains(name)
                        ? "it is a runtime scalar: declare it `constexpr`, or give it a value in `args`"
                        : "it is a tensor, which takes its contents from `buffers`";
        throw setting.keyError("`%s` cannot be given in `%s`".formatted(name, section), advice);
    }

    private void checkNames() {
        List<String> missing = function.constexprs().stream()
                .filter(name -> !givenBy.containsKey(name))
                .toList();
        if (!missing.isEmpty()) {
            problems.add(entry.keyError(
                    "nothing gives a value for `" + String.join("`, `", missing) + "`",
                    "each constexpr goes in one of `shapes`, `tune` and `args`"));
        }
        arguments.values().forEach(expression -> each(expression.names(), this::checkName));
        constraints.forEach(expression -> each(expression.names(), this::checkName));
        Set<String> sound = new HashSet<>();
        problems.run(() -> arguments.keySet().forEach(name -> refuseCycle(name, new ArrayList<>(), sound)));
    }

    private void checkName(Expression.Name name) {
        String text = name.text();
        boolean computed = givenBy.containsKey(text) && !buffers.containsKey(text);
        if (function.constexprs().contains(text) || computed) {
            return;
        }
        if (function.parameters(Kind.SCALAR).contains(text)) {
            throw Problems.error(
                    name.span(),
                    "`" + text + "` is known only at run time, so an expression cannot use it",
                    "note: a number in `args` is only its test value, and callers of the library pass their own",
                    "to make it a constant, write its value in `args` as a string");
        }
        throw Problems.error(name.span(), "unknown name `" + text + "`", Problems.suggest(text, givenBy.keySet()));
    }

    private void refuseCycle(String name, List<String> path, Set<String> sound) {
        Expression expression = arguments.get(name);
        if (expression == null || sound.contains(name)) {
            return;
        }
        if (path.contains(name)) {
            String cycle = String.join(" -> ", path.subList(path.indexOf(name), path.size()));
            throw Problems.error(expression.span(), "`%s` depends on itself: %s -> %s".formatted(name, cycle, name));
        }
        path.add(name);
        expression.names().forEach(used -> refuseCycle(used.text(), path, sound));
        path.removeLast();
        sound.add(name);
    }

    private void readValues(String key, Consumer<Setting> reader) {
        with(key, setting -> {
            try {
                reader.accept(setting);
            } catch (CompileException failure) {
                namesAreComplete = false;
                throw failure;
            }
        });
    }

    private void with(String key, Consumer<Setting> reader) {
        Setting setting = settings.get(key);
        if (setting != null) {
            problems.run(() -> reader.accept(setting));
        }
    }

    private <T> void each(Iterable<T> items, Consumer<T> reader) {
        items.forEach(item -> problems.run(() -> reader.accept(item)));
    }
}
