package dev.hone.tuner.project;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import dev.hone.model.HoneException;
import dev.hone.model.Library;
import dev.hone.tuner.config.ConfigFile;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import dev.hone.tuner.kernel.Definition;
import dev.hone.tuner.kernel.EntryReader;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The kernels that a directory has: those of its {@code hone.toml}, or failing any the plain functions.
 *
 * @param hasEntries whether {@code hone.toml} lists the kernels, or tries to
 */
record Entries(
        boolean hasEntries,
        Map<String, Kernel> sound,
        Map<String, CompileException> broken,
        List<HoneException> errors) {
    static Entries read(Catalog catalog, Predicate<Setting> applies) {
        Path file = catalog.directory().resolve(ConfigFile.NAME);
        List<HoneException> errors = new ArrayList<>();
        List<Setting> entries = Files.exists(file, LinkOption.NOFOLLOW_LINKS)
                ? entries(Setting.parse(Source.read(file)), errors).stream()
                        .filter(applies)
                        .toList()
                : List.of();
        boolean hasEntries = !entries.isEmpty() || !errors.isEmpty();
        Entries read = new Entries(hasEntries, new LinkedHashMap<>(), new LinkedHashMap<>(), errors);
        List<String> names = entries.stream().map(Setting::key).toList();
        entries.forEach(entry -> read.add(entry.key(), () -> {
            requireExportable(entry.key(), entry.keySpan(), names);
            Definition function = catalog.functionOf(entry);
            Kernel kernel = EntryReader.read(
                    entry, function, catalog.directory(), setting -> catalog.referenceOf(setting, function));
            if (names.contains(entry.key() + Library.RANGES)
                    && kernel.shapes().stream().anyMatch(Shape::isRanged)) {
                throw ErrorCollector.error(
                        entry.keySpan(),
                        "`hone_%s%s` would list this kernel's ranges, and is another kernel"
                                .formatted(entry.key(), Library.RANGES),
                        "give one of the two another name");
            }
            return kernel;
        }));
        if (!hasEntries) {
            read.addPlainFunctions(catalog.own());
        }
        return read;
    }

    /** The names that the entries of a directory give values, by function. What is malformed gives none. */
    static SetMultimap<String, String> suppliedNames(Path directory) {
        SetMultimap<String, String> names = HashMultimap.create();
        try {
            Setting root = Setting.parse(Source.read(directory.resolve(ConfigFile.NAME)));
            for (Setting entry :
                    root.find("kernels").map(Catalog::members).orElse(Map.of()).values()) {
                Stream.of("shapes", "tune", "args")
                        .flatMap(key -> Stream.ofNullable(Catalog.members(entry).get(key)))
                        .flatMap(setting -> setting.items().stream())
                        .forEach(table -> names.putAll(
                                Catalog.functionName(entry),
                                Catalog.members(table).keySet()));
            }
        } catch (HoneException _) {
            // A file that is missing is no error, and one that is broken is reported when its entries are read.
        }
        return names;
    }

    static void requireExportable(String name, Span span, List<String> others) {
        if (!name.matches("[A-Za-z_][A-Za-z0-9_]*")) {
            throw ErrorCollector.error(
                    span,
                    "the kernel's name `" + name + "` is not a C identifier",
                    "use ASCII letters, digits and underscores, and start with no digit");
        }
        for (String other : others) {
            if (name.equals(other + Library.SHAPES)) {
                throw ErrorCollector.error(
                        span,
                        "`hone_%s` already lists the shapes of the kernel `%s`".formatted(name, other),
                        "give this kernel another name");
            }
        }
    }

    private static List<Setting> entries(Setting root, List<HoneException> errors) {
        List<Setting> entries = new ArrayList<>();
        for (Setting setting : root.table().values()) {
            if (setting.key().equals("kernels") && setting.isTable()) {
                entries.addAll(setting.table().values());
            } else {
                errors.add(setting.keyError(
                        setting.key().equals("kernels")
                                ? "`kernels` must be a table"
                                : "unknown key `" + setting.key() + "`",
                        "everything in " + ConfigFile.NAME + " goes under a heading [kernels.NAME]"));
            }
        }
        return entries;
    }

    private void addPlainFunctions(Sources sources) {
        Map<String, List<Definition>> byName = sources.definitions().stream()
                .filter(function -> function.isTunable()
                        && !function.isLaunched()
                        && function.constexprs().isEmpty())
                .collect(groupingBy(Definition::name, LinkedHashMap::new, toList()));
        List<String> names = List.copyOf(byName.keySet());
        byName.forEach((name, namesakes) -> add(name, () -> {
            Span span = namesakes.getLast().header().span();
            if (namesakes.size() > 1) {
                throw ErrorCollector.error(
                        span, Catalog.ambiguity(namesakes), "rename one, or list the kernels in " + ConfigFile.NAME);
            }
            requireExportable(name, span, names);
            return Kernel.bare(namesakes.getFirst());
        }));
    }

    private void add(String name, Supplier<Kernel> kernel) {
        try {
            sound.put(name, kernel.get());
        } catch (CompileException failure) {
            broken.put(name, failure);
            errors.add(failure);
        }
    }
}
