package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How subscripts lead to elements.
 *
 * @param axes the leaves of the shape, from left to right
 * @param groups how many of them each top-level entry has
 */
record Layout(List<Axis> axes, List<Integer> groups) {
    /** Both terms are i64, and no assignment changes them. The stride counts elements. */
    record Axis(Term extent, boolean isStatic, Term stride) {
        /** Of a static axis. */
        long size() {
            return TermFolding.integer(extent).orElseThrow(Rejection::silent);
        }
    }

    static Layout flat(List<Axis> axes) {
        return new Layout(List.copyOf(axes), Collections.nCopies(axes.size(), 1));
    }

    int rank() {
        return axes.size();
    }

    boolean isStatic() {
        return axes.stream().allMatch(Axis::isStatic);
    }

    /** Whether no extent depends on a runtime or unknown value. */
    boolean isKnown() {
        return axes.stream().allMatch(axis -> axis.isStatic() && axis.extent() instanceof Term.Constant);
    }

    /** Of a static layout, like the count. */
    List<Long> shape() {
        return axes.stream().map(Axis::size).toList();
    }

    /** Saturates where a long cannot hold the size in bytes. */
    long count() {
        return (long) Math.min(
                0x1p59, shape().stream().mapToDouble(Long::doubleValue).reduce(1, (left, right) -> left * right));
    }

    /** Whether it is static, and has one element. */
    boolean isSingle() {
        return isStatic() && count() == 1;
    }

    /** Whether reading it gives a vector: it is static, and at most one extent exceeds 1. */
    boolean isRow() {
        return isStatic()
                && (rank() == 1 || shape().stream().filter(size -> size > 1).count() <= 1);
    }

    /** The only axis along which there may be several elements, if there are not more. */
    Optional<Axis> line() {
        List<Axis> longer = axes.stream()
                .filter(axis -> !axis.isStatic() || !TermFolding.is(axis.extent(), 1))
                .toList();
        return longer.size() > 1
                ? Optional.empty()
                : Stream.concat(longer.stream(), axes.stream()).findFirst();
    }

    /** As in "4 x ? ", with the final space. */
    String shapeText() {
        return axes.isEmpty()
                ? "one "
                : axes.stream()
                        .map(axis -> axis.isStatic() && axis.extent() instanceof Term.Constant size
                                ? Long.toString(size.bits())
                                : "?")
                        .collect(Collectors.joining(" x ", "", " "));
    }
}
