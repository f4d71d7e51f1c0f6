package dev.hone.tuner.kernel;

import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Reads one size or range of {@code hone.toml}, as a shape of that name alone. */
final class SizeReader {
    private static final List<String> KEYS = List.of("min", "max", "typical", "multiple_of");

    private static final Pattern TWO_NUMBERS = Pattern.compile("\\d\\D++\\d");

    private SizeReader() {}

    /** Of an item whose key is the size's name. */
    static Shape read(Setting size) {
        if (size.value() instanceof String text && TWO_NUMBERS.matcher(text).find()) {
            throw size.error(
                    "a range is a table, and not a string",
                    "write it as in: %s = { min = 1, max = 256 }".formatted(size.key()));
        }
        if (!size.isTable()) {
            return Shape.exact(Map.of(size.key(), size.integer()));
        }
        ErrorCollector errors = new ErrorCollector();
        size.table().values().stream()
                .filter(setting -> !KEYS.contains(setting.key()))
                .forEach(setting -> errors.add(setting.unknownKey(KEYS)));
        errors.throwIfAny();
        Function<String, SizeParser.Written> end = key -> written(size.find(key)
                .orElseThrow(() -> size.keyError(
                        "the range of %s lacks `%s`".formatted(size.key(), key),
                        "it needs both ends, as in: %s = { min = 1, max = 256 }".formatted(size.key()))));
        return SizeParser.range(
                size.key(),
                end.apply("min"),
                end.apply("max"),
                size.find("multiple_of").map(SizeReader::written),
                size.find("typical").map(Setting::items).orElse(List.of()).stream()
                        .map(SizeReader::written)
                        .toList());
    }

    private static SizeParser.Written written(Setting number) {
        return new SizeParser.Written(number.integer(), message -> number.error(message));
    }
}
