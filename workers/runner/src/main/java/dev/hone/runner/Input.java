package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Problem;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** One input of a problem, and the values that it may take. */
record Input(int index, Signature.Parameter parameter, Contents contents, Domain domain) implements Serializable {
    /** Stands for any given values, which are read from a file. Arrays would keep equal inputs from being equal. */
    static final Contents GIVEN = new Contents.Given(new Tensor(TensorType.of(ElementType.U8), new byte[1]));

    /** Fewer integers than this cannot cover a range, so they take turns at its values. */
    private static final long FEW = 8;

    Input {
        contents = contents instanceof Contents.Given ? GIVEN : contents;
    }

    static List<Input> of(Problem problem) {
        List<Signature.Parameter> parameters = problem.signature().having(Role::isInput);
        return IntStream.range(0, parameters.size())
                .mapToObj(index -> new Input(
                        index,
                        parameters.get(index),
                        problem.contents().get(index),
                        problem.domains().get(index)))
                .toList();
    }

    ElementType type() {
        return parameter.type().element();
    }

    long count() {
        return parameter.type().count();
    }

    /** Whether the checker chooses its values in every set. */
    boolean isDrawn() {
        return !(contents instanceof Contents.Given) && !isSize();
    }

    boolean isSize() {
        return contents instanceof Contents.Size;
    }

    /** Whether it is timed on a value of the user's, while callers may pass any. */
    boolean hasTestValue() {
        return parameter.isScalar() && contents instanceof Contents.Given;
    }

    boolean varies() {
        return isDrawn() || hasTestValue();
    }

    boolean isDrawnFloat() {
        return type().isFloat() && isDrawn();
    }

    /** Whether it gets floats of every magnitude. A scalar is a rate, a scale or an epsilon, and does not. */
    boolean isFloatTensor() {
        return isDrawnFloat() && !parameter.isScalar();
    }

    Optional<Contents.Range> range() {
        return domain.range(contents);
    }

    /** For a weight whose values the checker chooses. */
    Optional<Double> weightBound() {
        return domain.weightBound().filter(_ -> isDrawn());
    }

    boolean isMask() {
        return type() == ElementType.BOOL && contents instanceof Contents.Seeded && !parameter.isScalar();
    }

    boolean isBoundedInteger() {
        return type().isInteger() && varies() && range().isPresent();
    }

    boolean isFreeInteger() {
        return type().isInteger() && varies() && range().isEmpty();
    }

    /** Whether it has another value in each round of the random inputs. */
    boolean isSwept() {
        return isBoundedInteger() && isDrawn() && count() < FEW;
    }

    boolean allows(Optional<Contents.Range> bounds, double value) {
        boolean held = type().isFloat()
                ? Double.isFinite(type().round(value))
                : value >= type().minimum().doubleValue()
                        && value <= type().maximum().doubleValue();
        return held
                && bounds.map(range ->
                                value >= range.low() && value <= (type().isFloat() ? range.high() : range.high() - 1))
                        .orElse(true);
    }

    /** The lowest and the highest value for an outlier. Floats with no range lie within the magnitude. */
    Contents.Range ends(double magnitude) {
        if (type().isFloat()) {
            return range().orElse(new Contents.Range(-magnitude, magnitude));
        }
        return range().map(range -> new Contents.Range(range.low(), range.high() - 1))
                .orElse(new Contents.Range(
                        Math.max(-magnitude, type().minimum().doubleValue()),
                        Math.min(magnitude, type().maximum().doubleValue())));
    }
}
