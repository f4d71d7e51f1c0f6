package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The builtins that read one axis of a tensor at {@code offset + step * i}. */
record AxisViews(Site site, LocatedOperand term, int axis) {
    Operand flip() {
        return Unification.unify(
                site,
                AcceptedTypes.ANY,
                List.of(term),
                term.shape(),
                operands -> view(operands.getFirst(), length(), length().value().minus(1), -1, Optional.empty()));
    }

    /** Every {@code step}-th element of the plain slice that spans them, which is the one that checks the start. */
    Operand slice(LocatedOperand start, Size size, Size step) {
        if (step.equals(Size.of(1)) || size.equals(Size.of(1))) {
            return ShapeOperations.slice(site, term, axis, start, size);
        }
        long distance = step.value().fixed();
        Size spanned = Size.unknown("span");
        if (size.isKnown() && step.isKnown() && length().isKnown()) {
            Size most = Size.of(length().value().minus(1).floorDiv(distance).plus(1));
            size.excess(most).ifPresent(where -> {
                BigInteger span = BigInteger.valueOf(
                                where.sizes().map(size.value()::at).orElseGet(size.value()::max) - 1)
                        .multiply(BigInteger.valueOf(distance))
                        .add(BigInteger.ONE);
                throw site.error("a slice of size %s in steps of %s spans %d elements, and does not fit axis %d of %s"
                                .formatted(size, step, span, axis, term))
                        .withNotes(where.notes());
            });
            spanned = Size.of(size.value().minus(1).times(distance).plus(1));
        }
        LocatedOperand range = new LocatedOperand(ShapeOperations.slice(site, term, axis, start, spanned), term.span());
        return Unification.unify(
                site,
                AcceptedTypes.ANY,
                List.of(range),
                term.shape().replacing(axis, size),
                operands -> view(operands.getFirst(), size, Extent.ZERO, distance, Optional.empty()));
    }

    /** With no value, pads with zeros. */
    Operand pad(Size before, Size after, Optional<LocatedOperand> value) {
        value.filter(given -> !given.shape().isScalar()).ifPresent(given -> {
            throw new Rejection(
                    given.span(),
                    "the value of `pad` must be a scalar, but this is " + given,
                    "join two tensors with `concat`");
        });
        Size size = before.plus(length()).plus(after);
        List<LocatedOperand> terms =
                Stream.concat(Stream.of(term), value.stream()).toList();
        return Unification.unify(site, AcceptedTypes.ANY, terms, term.shape().replacing(axis, size), operands -> {
            Computed x = operands.getFirst();
            if (size.equals(length())) {
                return x;
            }
            Optional<Scalar> outside = value.isEmpty()
                    ? Optional.of(GraphBuilder.zero(x.element()))
                    : Adaptation.literal(value.get().operand(), x.element());
            return outside.isPresent()
                    ? view(x, size, before.value().times(-1), 1, outside)
                    : surround(x, before, after, operands.getLast());
        });
    }

    /** A view's outside value is a constant, so a computed one is concatenated. */
    private Computed surround(Computed x, Size before, Size after, Computed value) {
        if (Stream.of(before, after)
                .anyMatch(count -> !count.is(0) && count.value().min() == 0)) {
            return select(x, before, after, value);
        }
        Computed start = before.is(0) ? x : join(border(before, value), x);
        return after.is(0) ? start : join(start, border(after, value));
    }

    /** For a border that is empty at some sizes only, which no tensor can be. */
    private Computed select(Computed x, Size before, Size after, Computed value) {
        GraphBuilder graph = site.graph();
        Size size = before.plus(length()).plus(after);
        Extent offset = before.value().times(-1);
        Computed inside = graph.spread(
                graph.constant(new Scalar.Bool(true), ElementType.BOOL, site.span()), x.shape(), site.span());
        Computed mask = view(inside, size, offset, 1, Optional.of(new Scalar.Bool(false)));
        Computed padded = view(x, size, offset, 1, Optional.of(GraphBuilder.zero(x.element())));
        return graph.apply(ScalarOp.SELECT, List.of(mask, padded, value), padded.shape(), site.span());
    }

    private Computed border(Size size, Computed value) {
        return site.graph().spread(value, term.shape().replacing(axis, size), site.span());
    }

    private Computed join(Computed first, Computed second) {
        return ShapeOperations.join(site, List.of(first, second), axis);
    }

    private Size length() {
        return term.shape().size(axis);
    }

    private Computed view(Computed x, Size size, Extent offset, long step, Optional<Scalar> outside) {
        List<Subscript> subscripts = IntStream.range(0, x.shape().rank())
                .mapToObj(each -> each == axis ? new Subscript(offset, Map.of(axis, step)) : Subscript.of(each))
                .toList();
        return site.define(
                new Operation.View(x.value(), subscripts, outside),
                x.element(),
                x.shape().replacing(axis, size));
    }
}
