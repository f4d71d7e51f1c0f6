package dev.hone.tuner.project;

import static dev.hone.tuner.config.ConfigFile.key;
import static dev.hone.tuner.config.ConfigFile.quoted;

import com.google.common.collect.Maps;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.Gpu;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import dev.hone.tuner.config.ConfigFile;
import dev.hone.tuner.kernel.Definition;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Writes a first {@code hone.toml} from the functions' signatures and names. What it cannot know, it marks as a guess. */
public final class Draft {
    private static final Pattern THREADS =
            Pattern.compile("(?i)(NUM_|N_?)?THREADS(_PER_BLOCK)?|BLOCK(_?(SIZE|DIM|THREADS))?|TPB");
    private static final Pattern TILE =
            Pattern.compile("(?i).*TILE.*|BLOCK_?[A-Z]|BLOCK_SIZE_[A-Z]|[BT][MNK]|.*CHUNK.*|DEPTH");
    private static final Pattern FACTOR =
            Pattern.compile("(?i).*(UNROLL|VEC|SPLIT|PER_THREAD).*|(NUM_|N_?)?(WARPS|WAVES)");
    private static final Pattern REFERENCE = Pattern.compile("ref(erence)?_.*|.*_ref(erence)?");

    /** Tunes the block of a kernel that has no name for its size. */
    private static final String FREE_THREADS = "THREADS";

    private final Path directory;
    private final Sources sources;
    private final List<String> kernels = new ArrayList<>();
    private final StringBuilder text =
            new StringBuilder("# Drafted by `hone init`. Check the guessed values, and then run `hone check`.\n");

    /** For a directory or one source file. An existing {@code hone.toml} is not read. */
    public Draft(Path path) {
        Catalog catalog = Catalog.of(path);
        directory = catalog.directory();
        sources = catalog.own();
        List<Definition> everything = catalog.all().get().definitions();
        Map<Definition, Optional<Definition>> references = new LinkedHashMap<>();
        sources.definitions().stream()
                .filter(function -> function.isTunable() && !function.isCalled())
                .forEach(function -> references.put(function, referenceOf(function, everything)));
        references.forEach((function, reference) -> {
            if (!references.containsValue(Optional.of(function))
                    && (function.isLaunched()
                            || !REFERENCE.matcher(function.name()).matches())) {
                entry(function, reference);
            }
        });
    }

    public Path file() {
        return directory.resolve(ConfigFile.NAME);
    }

    public String text() {
        return text.toString();
    }

    /** The names of the entries. */
    public List<String> kernels() {
        return kernels;
    }

    /** What was wrong with the sources, which may have hidden a kernel. */
    public List<HoneException> errors() {
        return sources.errors();
    }

    private static Optional<Definition> referenceOf(Definition kernel, List<Definition> functions) {
        String stem = Pattern.quote(kernel.name().replaceFirst("_kernel$", ""));
        return functions.stream()
                .filter(function -> kernel.isLaunched()
                        && !function.isLaunched()
                        && function.name().matches("(ref(erence)?_)?" + stem + "(_kernel)?(_ref(erence)?)?"))
                .findFirst();
    }

    private void entry(Definition function, Optional<Definition> reference) {
        String name = function.name().replaceAll("\\W", "_").replaceFirst("_shapes$", "_shapes_");
        while (kernels.contains(name)) {
            name += "_";
        }
        kernels.add(name);
        line("\n[kernels." + name + "]");
        if (!name.equals(function.name())) {
            line("function = " + quoted(function.name()));
        }
        if (sources.named(function.name()).size() > 1) {
            Path file = directory.relativize(Path.of(function.source().name()));
            line("file = " + quoted(file.toString()));
        }
        Map<String, List<Scalar>> tune = new LinkedHashMap<>();
        function.constants().stream()
                .filter(each -> function.origins(each).isEmpty())
                .forEach(each -> likelyValues(function, each).ifPresent(values -> tune.put(each, values)));
        Optional<String> threads =
                function.constants().stream().filter(THREADS.asMatchPredicate()).findFirst();
        if (function.isLaunched()
                && threads.isEmpty()
                && !function.parameters(Kind.values()).contains(FREE_THREADS)) {
            likelyValues(function, FREE_THREADS).ifPresent(values -> tune.put(FREE_THREADS, values));
        }
        List<String> sizes = function.sizes().stream()
                .filter(each -> !tune.containsKey(each) && lacksValue(function, each))
                .toList();
        long size = sizes.size() == 1 ? 65_536 : sizes.size() <= 3 ? 256 : 16;
        if (!sizes.isEmpty()) {
            line(
                    "# A guess. Each shape gets its own winner, and lists expand to every combination. Move any value that is not a size to `args`.");
            line("shapes = [" + table(Maps.toMap(sizes, _ -> size)) + "]");
        }
        List<String> scalars = function.parameters(Kind.SCALAR).stream()
                .filter(each -> !function.sizes().contains(each))
                .toList();
        if (!scalars.isEmpty()) {
            line(
                    "# Test values for scalars, which are otherwise random. A string is an expression that the library computes.");
            line("# args = " + table(Maps.toMap(scalars, _ -> 1)));
        }
        if (!tune.isEmpty()) {
            line(
                    "# Values to search. Each candidate is checked, so a value that the kernel cannot handle is simply rejected.");
            line("tune = " + table(tune));
            line("# constraints = ["
                    + quoted(tune.keySet().iterator().next() + " <= " + (sizes.isEmpty() ? "256" : sizes.getLast()))
                    + "]");
        }
        if (function.isLaunched()) {
            launch(function, sizes, threads.orElse(tune.containsKey(FREE_THREADS) ? FREE_THREADS : "256"), reference);
        }
        function.parameters(Kind.TENSOR).stream().limit(1).map(ConfigFile::key).forEach(buffer -> {
            line("# What an input holds while it is checked: a range, a .npy `file` or a `fill` value.");
            line("# buffers." + buffer + ".range = [-1, 1]");
        });
    }

    private void launch(Definition function, List<String> sizes, String threads, Optional<Definition> reference) {
        line("# A guess: copy these from the launch in the host code. Each takes one to three expressions.");
        String items = String.join(" * ", sizes.subList(0, Math.min(2, sizes.size())));
        line("grid = [" + quoted(sizes.isEmpty() ? "1" : "cdiv(%s, %s)".formatted(items, threads)) + "]");
        line("block = [" + quoted(threads) + "]");
        line("# A tensor function to check against. With none, candidates are checked for consistency only.");
        line(reference
                .map(known -> "reference = " + quoted(known.name()))
                .orElse("# reference = " + quoted(function.name() + "_reference")));
        List<String> buffers = function.parameters(Kind.TENSOR);
        if (!buffers.isEmpty()) {
            line("# The sizes and roles (in, out, inout, scratch) of " + String.join(", ", buffers)
                    + " are inferred. To state one:");
            line("# buffers.%s.shape = [%s]"
                    .formatted(key(buffers.getLast()), quoted(sizes.isEmpty() ? "1" : sizes.getFirst())));
            line("# buffers.%s.role = \"out\"".formatted(key(buffers.getLast())));
        }
    }

    private static boolean lacksValue(Definition function, String name) {
        boolean captured = !function.parameters(Kind.values()).contains(name);
        return function.required().contains(name)
                || (captured
                        && function.origins(name).isEmpty()
                        && function.valueInSource(name, Map.of()).isEmpty());
    }

    /** The source's value leads, and is followed by its neighbours. */
    private static Optional<List<Scalar>> likelyValues(Definition function, String name) {
        LongStream usual;
        if (THREADS.matcher(name).matches()) {
            usual = LongStream.of(256, 64, 128, 512);
        } else if (TILE.matcher(name).matches()) {
            usual = LongStream.of(32, 16, 64);
        } else if (FACTOR.matcher(name).matches()) {
            usual = LongStream.of(1, 2, 4, 8);
        } else {
            return Optional.empty();
        }
        Optional<Scalar> written = function.valueInSource(name, Map.of());
        if (written.isPresent()) {
            if (!(written.get() instanceof Scalar.Int(long value)) || value < 1 || value > Gpu.MAX_THREADS) {
                return Optional.empty();
            }
            usual = LongStream.of(value, value / 4, value / 2, 2 * value)
                    .filter(each -> each >= 1 && each <= Gpu.MAX_THREADS);
        }
        return Optional.of(usual.distinct().<Scalar>mapToObj(Scalar.Int::new).toList());
    }

    private void line(String line) {
        text.append(line).append('\n');
    }

    private static String table(Map<String, ?> values) {
        return values.entrySet().stream()
                .map(entry -> key(entry.getKey()) + " = " + entry.getValue())
                .collect(Collectors.joining(", ", "{ ", " }"));
    }
}
