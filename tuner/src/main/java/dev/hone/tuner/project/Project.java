package dev.hone.tuner.project;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Streams;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.HoneException;
import dev.hone.tuner.config.ConfigFile;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.kernel.Definition;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.range.RangeGrid;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The kernels at a path. A broken file, function or entry is an item of {@link #errors}, and hides no other. */
public final class Project {
    // Specializing all of a large space would take as long as tuning it.
    private static final int VARIANTS_CHECKED = 100;

    private final Path path;
    private final Path directory;
    private final Sources sources;
    private final Entries configuration;

    private Project(Path path, Catalog catalog, Entries configuration) {
        this.path = path.toAbsolutePath().normalize();
        this.directory = catalog.directory();
        this.sources = catalog.own();
        this.configuration = configuration;
    }

    /** Loads a directory, the directory of a {@code hone.toml}, or one source file. */
    public static Project load(Path path) {
        Catalog catalog = Catalog.of(path);
        return new Project(path, catalog, Entries.read(catalog, Catalog.isWhole(path) ? _ -> true : catalog::owns));
    }

    /** The absolute form of the path that was loaded. */
    public Path path() {
        return path;
    }

    public List<HoneException> errors() {
        return Stream.concat(sources.errors().stream(), configuration.errors().stream())
                .toList();
    }

    /** The sources' warnings, and what is passed over, perhaps against the user's wish. */
    public List<String> warnings() {
        boolean isLoneAveFile = !Files.isDirectory(path)
                && !Files.exists(directory.resolve(ConfigFile.NAME))
                && sources.definitions().stream().allMatch(Definition::isLaunched);
        return passedOver(!isLoneAveFile).toList();
    }

    /** A user who chooses kernels or shapes means to pass over the rest, and needs no word of unused functions. */
    public List<String> warnings(boolean ofUnused) {
        return Stream.concat(passedOver(ofUnused), emptiness().stream()).toList();
    }

    private Optional<String> emptiness() {
        return sources.definitions().isEmpty() && errors().isEmpty()
                ? Optional.of(path + " has no tensor function and no jit function")
                : Optional.empty();
    }

    private Stream<String> passedOver(boolean ofUnused) {
        // A broken entry may be the very one that names a function.
        Stream<String> unused = sources.definitions().stream()
                .filter(function -> ofUnused
                        && function.isTunable()
                        && configuration.errors().isEmpty())
                .filter(function ->
                        kernels().stream().noneMatch(kernel -> kernel.uses(function)) && !function.isCalled())
                .filter(function -> !hasOtherEntries(function.path()))
                .map(function -> "%s: `%s` has no entry in %s, so it is %s; `hone init` drafts one"
                        .formatted(
                                function.header().span(),
                                function.name(),
                                ConfigFile.NAME,
                                function.isLaunched()
                                        ? "not tuned"
                                        : "tuned only with "
                                                + (function.constexprs().isEmpty() ? "--kernel" : "--shape")));
        // A directory that lists its own kernels was given on purpose, and not in place of one below it.
        Stream<String> nested = sources.files().stream()
                .filter(file -> !configuration.hasEntries() && hasOtherEntries(file))
                .map(Path::getParent)
                .distinct()
                .map(other -> "%s has its own %s, which is read only when that directory is the one given"
                        .formatted(other, ConfigFile.NAME));
        return Streams.concat(sources.warnings().stream(), unused, nested);
    }

    private boolean hasOtherEntries(Path source) {
        Path entries = source.resolveSibling(ConfigFile.NAME);
        return !entries.equals(directory.resolve(ConfigFile.NAME)) && Files.exists(entries);
    }

    /** The sound entries in file order; with no entries, the functions with a result and no constexpr, but main. */
    public List<Kernel> kernels() {
        return List.copyOf(configuration.sound().values());
    }

    /**
     * Applies {@code --kernel} and {@code --shape}. Given shapes replace those of each kernel that they fit. With shapes
     * and no names, only the kernels that some shape fits are selected.
     */
    public List<Kernel> select(List<String> names, List<Shape> shapes) {
        if (names.isEmpty() && shapes.isEmpty()) {
            return kernels();
        }
        List<Kernel> candidates = names.isEmpty()
                ? candidatesFor(shapes)
                : names.stream().distinct().map(this::kernel).toList();
        for (Shape shape : shapes) {
            if (candidates.stream().noneMatch(kernel -> kernel.fits(shape))) {
                String needs = candidates.stream()
                        .map(kernel -> "\n  " + kernel.needs())
                        .collect(joining());
                throw unknown("the shape " + shape + " fits no kernel" + needs, !errors().isEmpty() && names.isEmpty());
            }
        }
        List<Kernel> selected = new ArrayList<>();
        for (Kernel kernel : candidates) {
            List<Shape> fitting = shapes.stream().filter(kernel::fits).toList();
            if (!fitting.isEmpty()) {
                selected.add(kernel.withShapes(fitting));
            } else if (!names.isEmpty()) {
                if (kernel.shapes().isEmpty()) {
                    throw HoneException.usage(kernel.needs() + ", or an entry in " + ConfigFile.NAME);
                }
                selected.add(kernel);
            }
        }
        List<Kernel> exported =
                Stream.concat(kernels().stream(), selected.stream()).toList();
        List<String> exportedNames = exported.stream().map(Kernel::name).toList();
        exported.forEach(kernel ->
                Entries.requireExportable(kernel.name(), kernel.header().span(), exportedNames));
        return List.copyOf(selected);
    }

    /** An entry, or any function. For a broken entry, this throws what is wrong with it. */
    public Kernel kernel(String name) {
        CompileException failure = configuration.broken().get(name);
        if (failure != null) {
            throw failure;
        }
        Kernel entry = configuration.sound().get(name);
        if (entry != null) {
            return entry;
        }
        List<Definition> functions = sources.named(name);
        if (functions.isEmpty()) {
            List<String> known = Stream.of(
                            configuration.sound().keySet(),
                            configuration.broken().keySet(),
                            sources.names())
                    .flatMap(Collection::stream)
                    .distinct()
                    .toList();
            throw unknown(
                    "no kernel or function is named `" + name + "`; " + Suggestions.hint(name, known),
                    !sources.errors().isEmpty());
        }
        if (functions.size() > 1) {
            throw HoneException.usage(Catalog.ambiguity(functions) + "; give one of the files as the path");
        }
        return Kernel.bare(functions.getFirst());
    }

    /** What a command means when it names no kernel: {@code main}, or else the only kernel, or else the only function. */
    public Kernel soleKernel() {
        List<String> entries = kernels().isEmpty()
                ? List.copyOf(configuration.broken().keySet())
                : kernels().stream().map(Kernel::name).toList();
        List<String> functions =
                Sources.names(sources.definitions().stream().filter(each -> !each.isLaunched() || each.isTunable()));
        List<String> names =
                sources.names().contains("main") ? List.of("main") : entries.isEmpty() ? functions : entries;
        if (names.size() == 1) {
            return kernel(names.getFirst());
        }
        if (!errors().isEmpty()) {
            throw errors().getFirst();
        }
        throw names.isEmpty()
                ? HoneException.input(path + " has no function")
                : HoneException.usage("there is no `main`; choose with --kernel from " + String.join(", ", names));
    }

    /** {@link #errors}, then those of each kernel at each shape, whose warnings go to the consumer. Having no function is an error. */
    public List<HoneException> check(Consumer<String> warnings) {
        ErrorCollector collector = new ErrorCollector();
        errors().forEach(collector::add);
        emptiness().map(HoneException::input).ifPresent(collector::add);
        for (Kernel kernel : kernels()) {
            for (Shape shape : kernel.shapes()) {
                collector.run(() -> {
                    Instance whole = kernel.at(shape);
                    check(whole, collector, warnings);
                    for (Shape anchor : shape.isRanged() ? RangeGrid.anchors(shape) : List.<Shape>of()) {
                        collector.run(() -> check(kernel.at(anchor).requireBuffersOf(whole), collector, warnings));
                    }
                });
            }
        }
        return collector.errors();
    }

    private static void check(Instance instance, ErrorCollector collector, Consumer<String> warnings) {
        instance.shape().corners().forEach(corner -> instance.at(corner).signature());
        instance.variants().stream()
                .limit(VARIANTS_CHECKED)
                .forEach(variant ->
                        collector.run(() -> instance.program(variant).warnings().forEach(warnings)));
    }

    /** Where there are entries, a function without one is tuned only for a shape that fits no entry. */
    private List<Kernel> candidatesFor(List<Shape> shapes) {
        List<Shape> unclaimed = shapes.stream()
                .filter(shape -> kernels().stream().noneMatch(kernel -> kernel.fits(shape)))
                .toList();
        Stream<Kernel> bare = sources.definitions().stream()
                .filter(function -> function.isTunable()
                        && !function.isLaunched()
                        && !function.constexprs().isEmpty())
                .map(Definition::name)
                .filter(name -> !configuration.sound().containsKey(name)
                        && !configuration.broken().containsKey(name))
                .distinct()
                .flatMap(name -> sources.named(name).stream()
                        .filter(function -> !function.isLaunched())
                        .map(Kernel::bare))
                .filter(kernel ->
                        !configuration.hasEntries() || unclaimed.stream().anyMatch(kernel::fits))
                .map(kernel -> shapes.stream().anyMatch(kernel::fits) ? kernel(kernel.name()) : kernel);
        return Stream.concat(kernels().stream(), bare).toList();
    }

    /** The command line is not to blame for missing what an error in the project may have hidden. */
    private static HoneException unknown(String message, boolean mayBeHidden) {
        return mayBeHidden
                ? HoneException.input(message + "\n  the project has errors that may hide it; `hone check` lists them")
                : HoneException.usage(message);
    }
}
