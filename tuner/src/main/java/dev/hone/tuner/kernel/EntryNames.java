package dev.hone.tuner.kernel;

import com.google.common.collect.Sets;
import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.source.Suggestions;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The names to which one entry gives values, and the rules for giving and using them. */
final class EntryNames {
    private final Definition function;
    private final ErrorCollector errors;

    /** For each name that has a value, the key that gives it: shapes, tune or args. */
    private final Map<String, String> givenBy = new LinkedHashMap<>();

    /** Names that the function does not know. They are mistakes, unless an expression or the reference uses them. */
    private final Map<String, Setting> free = new LinkedHashMap<>();

    /** Cleared by an error after which a missing value is more likely its consequence than another mistake. */
    private boolean complete = true;

    EntryNames(Definition function, ErrorCollector errors) {
        this.function = function;
        this.errors = errors;
    }

    void markIncomplete() {
        complete = false;
    }

    Set<String> given() {
        return givenBy.keySet();
    }

    /** Those of the shape, in the order in which an exported function takes them. */
    List<String> ofShape() {
        List<String> parameters = function.parameters(Kind.values());
        return Stream.concat(function.sizes().stream(), free.keySet().stream())
                .filter(name -> Objects.equals(givenBy.get(name), "shapes"))
                .sorted(Comparator.comparing(parameters::contains))
                .toList();
    }

    /** Notes that a section gives a value to a name, which must be a free one or among those allowed. */
    void claim(Setting setting, String section, List<String> allowed) {
        String name = setting.key();
        if (function.isLaunched()
                && !allowed.contains(name)
                && !function.parameters(Kind.values()).contains(name)) {
            free.putIfAbsent(name, setting);
        } else {
            complete &= allowed.contains(name);
            require(setting, section, allowed);
        }
        String first = givenBy.computeIfAbsent(name, _ -> section);
        if (!first.equals(section)) {
            throw setting.keyError("`%s` is given by both `%s` and `%s`".formatted(name, first, section));
        }
    }

    void require(Setting setting, String section, List<String> allowed) {
        String name = setting.key();
        if (allowed.contains(name)) {
            return;
        }
        if (!function.parameters(Kind.values()).contains(name)) {
            throw setting.keyError(
                    "`%s` has no parameter `%s`".formatted(function.name(), name), Suggestions.hint(name, allowed));
        }
        String advice = function.constexprs().contains(name)
                ? "it is a constexpr, which takes its value from `shapes`, `tune` or `args`"
                : function.parameters(Kind.SCALAR).contains(name)
                        ? "it is a runtime scalar: declare it `constexpr`, or give it a value in `args`"
                        : "it is a tensor, which takes its contents from `buffers`";
        throw setting.keyError("`%s` cannot be given in `%s`".formatted(name, section), advice);
    }

    /**
     * Checks that nothing lacks a value, and that no value is for nothing.
     *
     * @param uses the expressions of the launch
     * @param tested the parameters that have test values or contents
     */
    void check(
            Setting entry,
            TunedValues values,
            List<NumericExpression> uses,
            Set<String> tested,
            List<String> referenceTakes) {
        List<NumericExpression> all = Stream.of(values.arguments().values(), values.constraints(), uses)
                .flatMap(Collection::stream)
                .toList();
        if (complete) {
            refuseUnused(all, referenceTakes);
        }
        if (!complete) {
            return;
        }
        List<String> missing = function.required().stream()
                .filter(name -> !givenBy.containsKey(name) && !tested.contains(name))
                .toList();
        if (!missing.isEmpty()) {
            errors.add(entry.keyError(
                    "nothing gives a value for `" + String.join("`, `", missing) + "`",
                    function.constexprs().containsAll(missing)
                            ? "each constexpr goes in one of `shapes`, `tune` and `args`"
                            : "a size goes in `shapes`, a value to search in `tune`, and any other in `args`"));
        }
        all.forEach(expression -> expression.variables().forEach(name -> errors.run(() -> checkUse(name, tested))));
        Set<String> sound = new HashSet<>();
        errors.run(() -> values.arguments()
                .keySet()
                .forEach(name -> refuseCycle(name, values.arguments(), new ArrayList<>(), sound)));
    }

    private void refuseUnused(List<NumericExpression> expressions, List<String> referenceTakes) {
        Set<String> used = new HashSet<>(referenceTakes);
        expressions.forEach(expression -> expression.variables().forEach(name -> used.add(name.text())));
        List.copyOf(used).forEach(name -> used.addAll(function.origins(name)));

        free.forEach((name, setting) -> {
            if (!used.contains(name)) {
                complete = false;
                errors.add(setting.keyError(
                        "`%s` reads no parameter or constant `%s`, and no expression uses it"
                                .formatted(function.name(), name),
                        Suggestions.hint(name, function.constantsAndScalars())));
            }
        });
    }

    private void checkUse(NumericExpression.Variable name, Set<String> tested) {
        String text = name.text();
        if (function.constants().contains(text)
                || (givenBy.containsKey(text) && !tested.contains(text))
                || function.valueInSource(text, Map.of()).isPresent()) {
            return;
        }
        if (function.required().contains(text) && !tested.contains(text)) {
            // Already reported as missing.
            return;
        }
        if (function.parameters(Kind.SCALAR).contains(text)) {
            throw ErrorCollector.error(
                    name.span(),
                    "`" + text + "` is known only at run time, so an expression cannot use it",
                    "note: a number in `args` is only its test value, and callers of the library pass their own",
                    (function.sizes().contains(text) ? "if it is a size, move it to `shapes`; " : "")
                            + "to make it a constant, write its value in `args` as a string");
        }
        throw ErrorCollector.error(
                name.span(),
                "unknown name `" + text + "`",
                Suggestions.hint(text, Sets.union(givenBy.keySet(), new LinkedHashSet<>(function.constants()))));
    }

    /** A cycle may pass through the source, whose constants follow those that they derive from. */
    private void refuseCycle(
            String name, Map<String, NumericExpression> arguments, List<String> path, Set<String> sound) {
        NumericExpression expression = arguments.get(name);
        if (expression == null && !givenBy.containsKey(name)) {
            path.add(name);
            function.origins(name).stream()
                    .filter(arguments::containsKey)
                    .forEach(origin -> refuseCycle(origin, arguments, path, sound));
            path.removeLast();
        }
        if (expression == null || sound.contains(name)) {
            return;
        }
        if (path.contains(name)) {
            String cycle = String.join(" -> ", path.subList(path.indexOf(name), path.size()));
            throw ErrorCollector.error(
                    expression.span(), "`%s` depends on itself: %s -> %s".formatted(name, cycle, name));
        }
        path.add(name);
        expression.variables().forEach(used -> refuseCycle(used.text(), arguments, path, sound));
        path.removeLast();
        sound.add(name);
    }
}
