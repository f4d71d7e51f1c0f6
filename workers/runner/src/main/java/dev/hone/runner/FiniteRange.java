package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Looks for a range of inputs on which a reference is finite, when it is not on the usual ones. */
record FiniteRange(
        Problem problem, OracleRun oracle, GivenFiles given, Function<List<InputRecipe>, List<Elements>> draw) {
    private static final int MAX_TRIES = 64;

    String advice() {
        List<Input> floats =
                Input.of(problem).stream().filter(Input::isDrawnFloat).toList();
        Stream<List<Input>> choices =
                Stream.concat(floats.stream().map(List::of), Stream.of(floats)).distinct();
        return choices.filter(chosen -> !chosen.isEmpty())
                .flatMap(chosen -> ranges(chosen)
                        .limit(Math.max(2, MAX_TRIES / floats.size()))
                        .filter(range -> isFinite(chosen, range))
                        .limit(1)
                        .map(range -> chosen.stream()
                                .map(input -> range.setting(input.parameter().name()))
                                .collect(Collectors.joining(" and "))))
                .findFirst()
                .map(lines -> "it is finite with " + lines + " in hone.toml")
                .orElse("give its domain in hone.toml, as buffers.%s.range = [low, high]"
                        .formatted(
                                floats.size() == 1
                                        ? floats.getFirst().parameter().name()
                                        : "NAME"));
    }

    /** Positive values, small ones, and those on either side of each threshold. */
    private static Stream<Contents.Range> ranges(List<Input> chosen) {
        Stream<Contents.Range> beside = chosen.stream()
                .flatMap(input -> input.domain().thresholds().stream())
                .flatMap(threshold -> {
                    double width = Math.max(1, Math.abs(threshold));
                    return Stream.of(1, -1).map(side -> {
                        double near = tidy(threshold + side * width / 100);
                        double far = tidy(threshold + side * width);
                        return new Contents.Range(Math.min(near, far), Math.max(near, far));
                    });
                });
        return Stream.of(
                        Stream.of(new Contents.Range(0.01, 1), new Contents.Range(-0.1, 0.1)),
                        beside,
                        Stream.of(new Contents.Range(-1, -0.01), new Contents.Range(-0.001, 0.001)),
                        DoubleStream.of(1, 100, 1e4, 1e6).mapToObj(low -> new Contents.Range(low, 10 * low)))
                .flatMap(ranges -> ranges)
                .filter(range -> chosen.stream()
                        .allMatch(input -> input.allows(Optional.empty(), range.low())
                                && input.allows(Optional.empty(), range.high())));
    }

    private static double tidy(double value) {
        return BigDecimal.valueOf(value).round(new MathContext(4)).doubleValue();
    }

    private boolean isFinite(List<Input> chosen, Contents.Range range) {
        List<Contents> contents = new ArrayList<>(problem.contents());
        chosen.forEach(input -> contents.set(input.index(), range));
        Inputs source = new Inputs(problem.withContents(contents), Draw.FIRST, oracle, given);
        for (Inputs.Attempt attempt : source.attempts()) {
            if (oracle.run(draw.apply(source.recipes(1, attempt))).isEmpty()) {
                return oracle.outputs().stream()
                        .allMatch(output -> output.countNotFinite() == 0 && output.hasFinite() && !output.overflows());
            }
        }
        return false;
    }
}
