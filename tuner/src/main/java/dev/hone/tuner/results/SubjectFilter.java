package dev.hone.tuner.results;

import dev.hone.results.Subject;
import dev.hone.tuner.kernel.Shape;
import java.util.List;
import java.util.function.Predicate;

/** Picks subjects. An empty list picks all, and a shape picks those that have its sizes, whatever their others. A range picks the ranges and anchors within it. */
public record SubjectFilter(List<String> kernels, List<Shape> shapes, List<String> devices)
        implements Predicate<Subject> {
    @Override
    public boolean test(Subject subject) {
        return (kernels.isEmpty() || kernels.contains(subject.kernel()))
                && (devices.isEmpty() || devices.contains(subject.device()))
                && (shapes.isEmpty() || shapes.stream().anyMatch(shape -> has(subject, shape)));
    }

    private static boolean has(Subject subject, Shape wanted) {
        Shape own = Shape.parse(subject.shape());
        return wanted.bounds().entrySet().stream()
                .allMatch(size -> own.bounds().containsKey(size.getKey())
                        && (own.isRanged()
                                ? wanted.contains(Shape.of(size.getKey(), own.bounds(size.getKey()), List.of()))
                                : own.bounds(size.getKey()).equals(size.getValue())));
    }

    public boolean picksAll() {
        return kernels.isEmpty() && shapes.isEmpty() && devices.isEmpty();
    }
}
