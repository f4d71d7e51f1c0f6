package dev.hone.tuner.project;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import dev.hone.frontend.source.Span;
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
    static Catalog ofDirectory(Path directory) {
        Sources sources = Sources.under(directory);
        return new Catalog(directory, sources, () -> sources);
    }

    static Catalog ofFile(Path directory, Path file) {
        return new Catalog(directory, Sources.ofFile(file), Suppliers.memoize(() -> Sources.under(directory)));
    }

    /** Whether an entry, however malformed, is about one of the files that the user asked for. */
    boolean owns(Setting entry) {
        Map<String, Setting> settings = entry.isTable() ? entry.table() : Map.of();
        Setting file = settings.get("file");
        if (file != null && file.value() instanceof String) {
            return isAmongOwn(file);
        }
        Setting function = settings.get("function");
        return !own.named(function == null ? entry.key() : function.value().toString())
                .isEmpty();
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
                        "`%s` is not a %s file of this directory".formatted(file.string(), Sources.EXTENSION),
                        Problems.suggest(file.string(), known));
            }
            Path real = Sources.realPath(file.path(directory));
            scope = scope.stream().filter(each -> each.path().equals(real)).toList();
        }
        return find(name, scope, function == null ? entry.keySpan() : function.span(), "say which with `file`");
    }

    /** Looks in the kernel's own file first. */
    Definition referenceOf(Setting setting, Definition kernel) {
        return own.named(setting.string()).stream()
                .filter(each -> each.path().equals(kernel.path()))
                .findFirst()
                .orElseGet(() -> find(
                        setting.string(),
                        all.get().definitions(),
                        setting.span(),
                        "rename one, or move the reference into the kernel's file"));
    }

    static String ambiguity(List<Definition> namesakes) {
        return "`%s` is defined in %s"
                .formatted(
                        namesakes.getFirst().name(),
                        namesakes.stream().map(each -> each.source().name()).collect(joining(" and ")));
    }

    private Definition find(String name, List<Definition> scope, Span span, String mendForSeveral) {
        List<Definition> found =
                scope.stream().filter(each -> each.name().equals(name)).toList();
        if (found.isEmpty()) {
            throw Problems.error(
                    span,
                    "no function is named `" + name + "`"
                            + (own.errors().isEmpty() ? "" : ", among those that could be read"),
                    Problems.suggest(
                            name,
                            scope.stream().map(Definition::name).distinct().toList()));
        }
        if (found.size() > 1) {
            throw Problems.error(span, ambiguity(found), mendForSeveral);
        }
        return found.getFirst();
    }

    private boolean isAmongOwn(Setting file) {
        return own.files().stream().map(Sources::realPath).anyMatch(Sources.realPath(file.path(directory))::equals);
    }
}
