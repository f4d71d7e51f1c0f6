package dev.hone.tuner.project;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.HoneException;
import dev.hone.tuner.config.ConfigFile;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import dev.hone.tuner.kernel.Definition;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Finds the functions that entries name.
 *
 * @param directory where {@code hone.toml} is
 * @param own the files that the user asked for
 * @param all every file under the directory, read only if a reference is not among the others
 */
record Catalog(Path directory, Sources own, Supplier<Sources> all) {
    /** Of a directory, the directory of a {@code hone.toml}, or one source file. */
    static Catalog of(Path path) {
        if (!Files.exists(path)) {
            throw HoneException.usage(path + ": no such file or directory");
        }
        Path directory = Files.isDirectory(path) ? path : path.resolveSibling("");
        if (!isWhole(path)) {
            if (!Sources.isSource(path)) {
                throw HoneException.usage(
                        path + " is not a directory, a .tensor file, a .py file or a " + ConfigFile.NAME);
            }
            return new Catalog(directory, Sources.ofFile(path), Suppliers.memoize(() -> Sources.under(directory)));
        }
        Sources sources = Sources.under(directory);
        if (sources.files().isEmpty()) {
            throw sources.errors().stream()
                    .findFirst()
                    .orElse(HoneException.input("there is no .tensor file, and no .py file with a jit function, in "
                            + directory.toAbsolutePath().normalize()));
        }
        return new Catalog(directory, sources, () -> sources);
    }

    /** Whether a path stands for a whole directory. */
    static boolean isWhole(Path path) {
        return Files.isDirectory(path) || path.endsWith(ConfigFile.NAME);
    }

    /** Whether an entry, however malformed, is about one of the files that the user asked for. */
    boolean owns(Setting entry) {
        Map<String, Setting> settings = members(entry);
        Setting file = settings.get("file");
        if (file != null && file.value() instanceof String) {
            return isAmongOwn(file);
        }
        String name = functionName(entry);
        // A jit function and its reference may share a name.
        return own.named(name).stream()
                .anyMatch(each -> each.isLaunched() == isLaunch(settings)
                        || all.get().named(name).size() == 1);
    }

    /** Of an entry, however malformed. */
    static String functionName(Setting entry) {
        Setting function = members(entry).get("function");
        return function == null ? entry.key() : function.value().toString();
    }

    /** None if it is not a table. */
    static Map<String, Setting> members(Setting setting) {
        return setting.isTable() ? setting.table() : Map.of();
    }

    private static boolean isLaunch(Map<String, Setting> settings) {
        return settings.containsKey("grid") || settings.containsKey("block");
    }

    Definition functionOf(Setting entry) {
        Setting function = entry.table().get("function");
        Setting file = entry.table().get("file");
        String name = function == null ? entry.key() : function.string();
        List<Definition> scope = own.definitions();
        if (file != null) {
            if (!isAmongOwn(file)) {
                List<String> known = own.files().stream()
                        .map(each -> directory.relativize(each).toString())
                        .toList();
                throw file.error(
                        "`%s` is not a file of kernels in this directory".formatted(file.string()),
                        Suggestions.hint(file.string(), known));
            }
            Path real = Sources.realPath(file.path(directory));
            scope = scope.stream().filter(each -> each.path().equals(real)).toList();
        }
        List<Definition> ofLanguage = scope.stream()
                .filter(each -> each.name().equals(name) && each.isLaunched() == isLaunch(entry.table()))
                .toList();
        return find(
                name,
                ofLanguage.isEmpty() ? scope : ofLanguage,
                function == null ? entry.keySpan() : function.span(),
                "say which with `file`");
    }

    /** Looks in the kernel's own file first. */
    Definition referenceOf(Setting setting, Definition kernel) {
        String name = setting.string();
        for (Definition each : own.named(name)) {
            if (each.path().equals(kernel.path()) && !each.isLaunched()) {
                return each;
            }
        }
        List<Definition> namesakes = all.get().named(name);
        if (!namesakes.isEmpty() && namesakes.stream().allMatch(Definition::isLaunched)) {
            return namesakes.getFirst();
        }
        List<Definition> functions = all.get().definitions().stream()
                .filter(each -> !each.isLaunched())
                .toList();
        return find(name, functions, setting.span(), "rename one, or move the reference into the kernel's file");
    }

    static String ambiguity(List<Definition> namesakes) {
        return "`%s` is defined in %s"
                .formatted(
                        namesakes.getFirst().name(),
                        namesakes.stream().map(each -> each.source().name()).collect(joining(" and ")));
    }

    private Definition find(String name, List<Definition> scope, Span span, String hintForSeveral) {
        List<Definition> found =
                scope.stream().filter(each -> each.name().equals(name)).toList();
        if (found.isEmpty()) {
            throw ErrorCollector.error(
                    span,
                    "no function is named `" + name + "`"
                            + (own.errors().isEmpty() ? "" : ", among those that could be read"),
                    scope.isEmpty()
                            ? "note: no function at all was read from the sources"
                            : Suggestions.hint(name, Sources.names(scope.stream())));
        }
        if (found.size() > 1) {
            throw ErrorCollector.error(span, ambiguity(found), hintForSeveral);
        }
        return found.getFirst();
    }

    private boolean isAmongOwn(Setting file) {
        return own.files().stream().map(Sources::realPath).anyMatch(Sources.realPath(file.path(directory))::equals);
    }
}
