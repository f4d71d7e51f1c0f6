package dev.hone.tuner.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.Scalar;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlEntry;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;

/** A TOML value that knows its key and its place. Asking it for the wrong type is an error at that place. */
public record Setting(Source source, String key, Object value, TomlPosition keyPosition, TomlPosition valuePosition) {
    // After this many, a parser that is recovering mostly reports its own confusion.
    private static final int MAX_SYNTAX_ERRORS = 10;
    private static final Pattern TOKEN = Pattern.compile("\"[^\"\n]*\"|'[^'\n]*'|[\\w.+-]+");

    private static final Pattern OPENING_QUOTES = Pattern.compile("(\"\"\"|''')\n?|[\"']");
    private static final Pattern CONTINUATION = Pattern.compile("(\\\\[ \t]*\n\\s*+)*+");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(x..|u.{4}|U.{8}|.)");

    /** A range as the command line or another language has it. */
    private static final Pattern BARE_RANGE = Pattern.compile("= *+(\\d++)(?:-|\\.\\.|:)(\\d++)");

    public static Setting parse(Source source) {
        TomlParseResult root = Toml.parse(source.text());
        ErrorCollector errors = new ErrorCollector();
        root.errors().stream()
                .limit(MAX_SYNTAX_ERRORS)
                .forEach(error ->
                        errors.add(syntaxError(span(source, error.position()), "invalid TOML: " + error.getMessage())));
        errors.throwIfAny();
        TomlPosition start = TomlPosition.positionAt(1, 1);
        return new Setting(source, "", root, start, start);
    }

    private static CompileException syntaxError(Span span, String message) {
        String line =
                span.source().text().lines().skip(span.line() - 1L).findFirst().orElse("");
        return ErrorCollector.error(
                span,
                message,
                BARE_RANGE
                        .matcher(line)
                        .results()
                        .limit(1)
                        .map(range -> "a range is a table, as in: { min = %s, max = %s }"
                                .formatted(range.group(1), range.group(2)))
                        .toArray(String[]::new));
    }

    public boolean isTable() {
        return value instanceof TomlTable;
    }

    public SequencedMap<String, Setting> table() {
        if (!(value instanceof TomlTable table)) {
            throw expected("a table");
        }
        SequencedMap<String, Setting> members = new LinkedHashMap<>();
        table.keySet().forEach(name -> members.put(name, member(name, requireNonNull(table.entry(List.of(name))))));
        return members;
    }

    /** A member of this table. */
    public Optional<Setting> find(String name) {
        return Optional.ofNullable(table().get(name));
    }

    /** A list's items, which share its key. Any other value counts as a list of one. */
    public List<Setting> items() {
        return value instanceof TomlArray array
                ? IntStream.range(0, array.size())
                        .mapToObj(index -> member(key, array.entry(index)))
                        .toList()
                : List.of(this);
    }

    public List<Setting> nonEmptyItems() {
        List<Setting> items = items();
        if (items.isEmpty()) {
            throw error("`" + key + "` lists nothing");
        }
        return items;
    }

    public String string() {
        if (value instanceof String text) {
            return text;
        }
        throw expected("a string");
    }

    /** This string as an expression, whose errors point into it. */
    public NumericExpression expression() {
        List<Span> characters = characters();
        return NumericExpression.parse(
                string(),
                span(),
                part -> part.start() < part.end()
                        ? characters.get(part.start()).through(characters.get(part.end() - 1))
                        : span());
    }

    /** Where each character of this string is written in the file, as itself or as an escape. */
    private List<Span> characters() {
        boolean hasEscapes = span().text().startsWith("\"");
        int position = skip(OPENING_QUOTES, span().start());
        List<Span> characters = new ArrayList<>();
        for (int codePoint : string().codePoints().toArray()) {
            int start = hasEscapes ? skip(CONTINUATION, position) : position;
            int length = Character.charCount(codePoint);
            position = Math.max(start + length, hasEscapes ? skip(ESCAPE, start) : start);
            characters.addAll(Collections.nCopies(length, new Span(source, start, position)));
        }
        return characters;
    }

    /** The end of the match at a position, or that position. */
    private int skip(Pattern pattern, int position) {
        Matcher matcher =
                pattern.matcher(source.text()).region(position, source.text().length());
        return matcher.lookingAt() ? matcher.end() : position;
    }

    /** A file's name, relative to a directory unless it is absolute. */
    public Path path(Path directory) {
        try {
            return directory.resolve(string());
        } catch (InvalidPathException e) {
            throw error("this is not a file name: " + e.getReason());
        }
    }

    public long integer() {
        if (value instanceof Long number) {
            return number;
        }
        throw expected("an integer");
    }

    public double number() {
        if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
            return number.doubleValue();
        }
        throw expected("a finite number");
    }

    public Scalar scalar() {
        return switch (value) {
            case Long number -> new Scalar.Int(number);
            case Double number -> new Scalar.Real(number);
            case Boolean truth -> new Scalar.Bool(truth);
            default -> throw expected("a number or a bool");
        };
    }

    public CompileException error(String message, String... notes) {
        return ErrorCollector.error(span(), message, notes);
    }

    public CompileException keyError(String message, String... notes) {
        return ErrorCollector.error(keySpan(), message, notes);
    }

    public CompileException unknownKey(List<String> known) {
        return keyError("unknown key `" + key + "`", Suggestions.hint(key, known));
    }

    public Span span() {
        return span(source, valuePosition);
    }

    /** The parser gives the start of a whole dotted key or table header, so this looks for the key from there. */
    public Span keySpan() {
        Span start = span(source, keyPosition);
        int lineEnd = source.text().indexOf('\n', start.start());
        Matcher matcher = Pattern.compile("(?<![\\w-])" + Pattern.quote(key) + "(?![\\w-])")
                .matcher(source.text())
                .region(start.start(), lineEnd < 0 ? source.text().length() : lineEnd);
        return matcher.find() ? new Span(source, matcher.start(), matcher.end()) : start;
    }

    private static Span span(Source source, TomlPosition position) {
        Span start = Span.at(source, position.line(), position.column());
        Matcher token =
                TOKEN.matcher(source.text()).region(start.start(), source.text().length());
        return token.lookingAt() ? new Span(source, token.start(), token.end()) : start;
    }

    private Setting member(String name, TomlEntry entry) {
        TomlPosition position = requireNonNullElse(entry.position(), valuePosition);
        return new Setting(
                source,
                name,
                entry.value().get(),
                position,
                requireNonNullElse(entry.value().position(), position));
    }

    private CompileException expected(String wanted) {
        String found = switch (value) {
            case TomlTable _ -> "a table";
            case TomlArray _ -> "a list";
            case String _ -> "a string";
            default -> value.toString();
        };
        return error("expected %s for `%s`, found %s".formatted(wanted, key, found));
    }
}
