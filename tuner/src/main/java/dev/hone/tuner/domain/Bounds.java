package dev.hone.tuner.domain;

import dev.hone.model.ElementType;
import java.util.DoubleSummaryStatistics;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.DoubleStream;

/** A closed interval, whose ends may be infinite. */
record Bounds(double low, double high) {
    static final Bounds ALL = new Bounds(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);

    static Bounds of(double value) {
        return new Bounds(value, value);
    }

    static Bounds of(ElementType type) {
        return type.isFloat()
                ? ALL
                : new Bounds(type.minimum().doubleValue(), type.maximum().doubleValue());
    }

    /** Of a function that is monotonic in each operand. */
    Bounds combine(Bounds other, DoubleBinaryOperator function) {
        DoubleSummaryStatistics corners = DoubleStream.of(
                        function.applyAsDouble(low, other.low),
                        function.applyAsDouble(low, other.high),
                        function.applyAsDouble(high, other.low),
                        function.applyAsDouble(high, other.high))
                .summaryStatistics();
        return Double.isNaN(corners.getMin()) ? ALL : new Bounds(corners.getMin(), corners.getMax());
    }

    Bounds negate() {
        return new Bounds(-high, -low);
    }

    Bounds hull(Bounds other) {
        return new Bounds(Math.min(low, other.low), Math.max(high, other.high));
    }

    Bounds intersect(Bounds other) {
        return new Bounds(Math.max(low, other.low), Math.min(high, other.high));
    }

    Bounds integers() {
        return new Bounds(Math.ceil(low), Math.floor(high));
    }

    /** The least power of two, from 2 on, that is above all of it. */
    double powerOfTwoAbove() {
        return Math.scalb(2.0, Math.getExponent(Math.max(1, high)));
    }

    boolean contains(Bounds other) {
        return low <= other.low && other.high <= high;
    }

    boolean isEmpty() {
        return !(low <= high);
    }

    boolean isPoint() {
        return low == high;
    }

    double span() {
        return high - low;
    }
}
