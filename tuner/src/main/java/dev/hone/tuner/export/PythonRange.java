package dev.hone.tuner.export;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import dev.hone.model.SizeBounds;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The arguments of one {@code _Range} in {@code kernels.py}, for its template. */
final class PythonRange {
    /** What a formula has that Python spells in another way. */
    private static final Pattern TOKEN = Pattern.compile(
            "min\\(|/|[\\w&&\\D]\\w*|" + Pattern.quote(SizeClue.LENGTH), Pattern.UNICODE_CHARACTER_CLASS);

    private static final String LENGTH = "_Length";

    private final List<Api.Argument> arguments;
    private final List<String> names;
    private final Api.Range range;

    /** Of each size, by its position among the arguments. */
    private final Map<Integer, SizeBounds> bounds = new LinkedHashMap<>();

    /** The position of each ranged size, by its name in the source. */
    private final Map<String, Integer> ranged = new LinkedHashMap<>();

    /** @param names the arguments', in Python */
    PythonRange(List<Api.Argument> arguments, List<String> names, Api.Range range) {
        this.arguments = arguments;
        this.names = names;
        this.range = range;
        Iterator<SizeBounds> box = range.box().iterator();
        for (int position = 0; position < arguments.size(); position++) {
            if (arguments.get(position).kind() == Api.Kind.SIZE) {
                SizeBounds own = box.next();
                bounds.put(position, own);
                if (own.count() > 1) {
                    ranged.put(arguments.get(position).name(), position);
                }
            }
        }
    }

    String sizes() {
        return ranged.values().stream().map(names::get).collect(joining(", "));
    }

    String bounds() {
        return bounds.entrySet().stream()
                .filter(size -> ranged.containsValue(size.getKey()))
                .map(size -> "%s: _Bounds(%s, %s, %s)"
                        .formatted(
                                size.getKey(),
                                size.getValue().min(),
                                size.getValue().max(),
                                size.getValue().multipleOf()))
                .collect(joining(", ", "{", "}"));
    }

    String pattern() {
        return row(
                position -> "\"" + bounds.get(position) + "\"",
                formula -> formula.matches("[0-9]+") ? formula : "\"" + formula + "\"");
    }

    String row() {
        return row(names::get, this::inPython);
    }

    private String row(Function<Integer, String> rangedSize, UnaryOperator<String> dimension) {
        return PythonModule.tuple(IntStream.range(0, arguments.size())
                .mapToObj(position -> switch (arguments.get(position).kind()) {
                    case SIZE -> ranged.containsValue(position) ? rangedSize.apply(position) : bounds.get(position);
                    case SCALAR -> "None";
                    case BUFFER ->
                        PythonModule.tuple(Lists.transform(range.dimensions().get(position), dimension::apply));
                })
                .toList());
    }

    List<String> clues() {
        return range.clues().stream()
                .map(clue -> "%s, %s, %s, %s, %s, lambda %s, %s: %s"
                        .formatted(
                                position(clue.size()),
                                clue.argument(),
                                clue.axis(),
                                PythonModule.tuple(Lists.transform(clue.needs(), this::position)),
                                clue.solved() ? "True" : "False",
                                LENGTH,
                                sizes(),
                                inPython(clue.formula())))
                .toList();
    }

    private int position(String size) {
        return requireNonNull(ranged.get(size));
    }

    private String inPython(String formula) {
        return TOKEN.matcher(formula).replaceAll(token -> switch (token.group()) {
            case "min(" -> "_Range.least(";
            case "/" -> "//";
            case SizeClue.LENGTH -> LENGTH;
            default -> names.get(position(token.group()));
        });
    }
}
