package dev.hone.tuner.replay;

import com.google.common.collect.Comparators;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A column of a table beside its times, and what its name and cells suggest that it is.
 *
 * @param isAfterTime whether it is right of the times, where those are right of some named column
 */
record Column(int position, String name, List<String> cells, boolean isAfterTime) {
    /** From the likeliest to be a parameter to the least. */
    enum Kind {
        PARAMETER,
        /** Hardly a value repeats, as in an index, a measurement, or the only parameter. */
        MANY_VALUES,
        /** It counts the rows, or has many values and further signs of a measurement. */
        ROW_VALUES,
        /** Its name or its gaps are usual for an index or a measurement, and possible for a parameter. */
        SUSPECT,
        NO_PARAMETER
    }

    // These match names in lower case, with single spaces between the words and with no unit.
    private static final Pattern NEVER_PARAMETER = Pattern.compile(
            "(compile|compilation|build|benchmark|verification|validation|strategy|framework|wall|elapsed) ?time"
                    + "|timestamp|times|trial|run|repetition|invalidity|correctness|speed ?up|.*(/s|flops|ops/\\w+)");
    private static final Pattern MEASUREMENT = Pattern.compile("(?!(use|max|min|no) ).*\\b("
            + "(run|exec)?times?|duration|elapsed|latency|date|throughput|bandwidth|perf|performance|[gmt]bps|fps|score"
            + "|energy|power|temp|temperature|freq|frequency|efficiency|occupancy|utili[sz]ation|cycles|misses|spills"
            + "|registers|regs|error|status|valid|correct|rank|mean|median|avg|std|stdev|stddev"
            + "|variance|message|notes?|comments?|remarks?)"
            + "|(time|runtime|latency) (min|max|p)|(min|max) (time|runtime|latency|error)");
    private static final Pattern INDEX =
            Pattern.compile("index|idx|level|row|(.* )?(id|no|nr|number)|#|iter|iteration");
    private static final Pattern UNIT = Pattern.compile("\\s*[(\\[].*[)\\]]$|[ _]([mun]?s|sec|seconds|m?[jw]|[mg]hz)$");

    /** In fewer rows, a parameter's values may well all differ. */
    private static final int MIN_TELLING_ROWS = 8;

    /** With more values, a column that the others determine is no parameter, however many rows there are. */
    private static final int MAX_FEW_VALUES = 100;

    /** As pandas writes its index, and as it names that column when it reads the file again. */
    static boolean isUnnamed(String name) {
        return name.isEmpty() || name.startsWith("Unnamed: ");
    }

    Kind kind(List<OptionalDouble> times) {
        String words = words();
        if (isUnnamed(name) || NEVER_PARAMETER.matcher(words).matches()) {
            return Kind.NO_PARAMETER;
        }
        boolean isIndex = INDEX.matcher(words).matches()
                && cells.stream().allMatch(cell -> cell.matches("\\d+"))
                && (name.matches("index|level_\\d+") || distinct() == cells.size());
        if (isIndex || MEASUREMENT.matcher(words).matches() || followsFailures(times)) {
            return Kind.SUSPECT;
        }
        List<String> timed = cellsWhere(times, true);
        Set<String> values = Set.copyOf(timed);
        if (isAfterTime && values.size() >= MIN_TELLING_ROWS && isMonotonic(times)) {
            return Kind.ROW_VALUES;
        }
        if (values.size() < 2 || (values.size() <= MAX_FEW_VALUES && values.size() < 0.9 * timed.size())) {
            return Kind.PARAMETER;
        }
        boolean hasDigits = values.stream().anyMatch(Column::hasMeasuredDigits);
        if (hasDigits || countsRows() || (isAfterTime && !values.stream().allMatch(Column::isUsualSetting))) {
            return Kind.ROW_VALUES;
        }
        return timed.size() < MIN_TELLING_ROWS ? Kind.PARAMETER : Kind.MANY_VALUES;
    }

    long distinct() {
        return cells.stream().distinct().count();
    }

    private String words() {
        String spaced = name.replaceAll("(?<=[a-z])(?=[A-Z][a-z])", " ").toLowerCase(Locale.ROOT);
        String bare = spaced.matches(".*/s[)\\]]")
                ? spaced.substring(0, spaced.length() - 1)
                : UNIT.matcher(spaced).replaceFirst("");
        return bare.replaceAll("[-_. \\d]+", " ").strip();
    }

    /** Whether it is empty wherever a configuration has a time, or has a number there and nowhere else. */
    private boolean followsFailures(List<OptionalDouble> times) {
        List<String> ofFailures = cellsWhere(times, false);
        List<String> ofOthers = cellsWhere(times, true);
        return ofOthers.stream().allMatch(String::isEmpty)
                || (!ofFailures.isEmpty()
                        && ofFailures.stream().allMatch(cell -> cell.matches("(?i)|nan|n/?a|\\w+Config"))
                        && ofOthers.stream().noneMatch(Times::isFailure));
    }

    private List<String> cellsWhere(List<OptionalDouble> times, boolean timed) {
        return IntStream.range(0, cells.size())
                .filter(row -> times.get(row).isPresent() == timed)
                .mapToObj(cells::get)
                .toList();
    }

    /** Whether it only rises, or only falls, with the time, as a rate does that is worked out from it. */
    private boolean isMonotonic(List<OptionalDouble> times) {
        List<Double> byTime = IntStream.range(0, cells.size())
                .filter(row -> times.get(row).isPresent())
                .boxed()
                .sorted(Comparator.comparingDouble(row -> times.get(row).orElseThrow()))
                .map(row -> Objects.requireNonNullElse(Doubles.tryParse(cells.get(row)), Double.NaN))
                .toList();
        return !byTime.contains(Double.NaN)
                && (Comparators.isInOrder(byTime, Comparator.naturalOrder())
                        || Comparators.isInOrder(byTime, Comparator.reverseOrder()));
    }

    /** Whether it numbers the rows, in any order, from 0 or from 1. */
    private boolean countsRows() {
        Set<String> values = Set.copyOf(cells);
        int first = values.contains("0") ? 0 : 1;
        return cells.size() > 2 + first
                && IntStream.range(first, first + cells.size())
                        .allMatch(number -> values.contains(Integer.toString(number)));
    }

    /** A fraction with at least four significant digits. */
    private static boolean hasMeasuredDigits(String value) {
        return value.matches("-?\\d*[.,]\\d*[1-9]\\d*([eE][-+]?\\d+)?")
                && value.replaceAll("^[-0.,]+|[.,]|[eE].*", "").length() >= 4;
    }

    /** A word, a small number or a power of two. */
    private static boolean isUsualSetting(String value) {
        Long number = Longs.tryParse(value);
        return number == null ? !value.matches("[-\\d].*") : number <= 16 || Long.bitCount(number) == 1;
    }
}
