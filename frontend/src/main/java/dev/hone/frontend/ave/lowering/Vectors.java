package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.Bits;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Vectors, which are a register for each element. A runtime subscript selects among them. */
record Vectors(LoweringContext context) {
    static final int MAX_LENGTH = 1024;

    /** The part of a vector that some subscripts pick: the position among the parts of that shape. */
    private record Part(Term position, List<Long> shape, int length) {}

    /** Whether two operands are to be taken elementwise. */
    boolean areVectors(Operand left, Operand right) {
        if (left.isUnknown() || right.isUnknown()) {
            throw Rejection.silent();
        }
        return left.value() instanceof AveValue.Vector vector
                && (vector.elements().size() > 1 || right.value() instanceof AveValue.Vector);
    }

    /** The operand, which must have the type of another vector. */
    AveValue.Vector like(AveValue.Vector model, Operand operand) {
        if (operand.value() instanceof AveValue.Vector vector && vector.matches(model)) {
            return as(vector, model.element());
        }
        throw operand.mismatch(
                model.description(), "note: vectors are never converted, and scalars are never broadcast");
    }

    /** With an element type of the same width. */
    AveValue.Vector as(AveValue.Vector vector, ScalarType element) {
        return new AveValue.Vector(
                element, vector.shape(), Bits.regroup(context.builder(), vector.elements(), element.held()));
    }

    AveValue.Vector map(ScalarOp op, AveValue.Vector first, AveValue.Vector... others) {
        return first.with(IntStream.range(0, first.elements().size())
                .mapToObj(index -> context.builder()
                        .apply(
                                op,
                                first.elements().get(index),
                                Stream.of(others)
                                        .map(other -> other.elements().get(index))
                                        .toArray(Term[]::new)))
                .toList());
    }

    AveValue extract(Span span, AveValue.Vector vector, List<Operand> subscripts) {
        Part part = part(span, vector, subscripts);
        OptionalLong known = TermFolding.integer(part.position());
        int first = (int) known.orElse(0) * part.length();
        List<Term> elements = new ArrayList<>(vector.elements().subList(first, first + part.length()));
        for (int index = part.length();
                known.isEmpty() && index < vector.elements().size();
                index++) {
            int within = index % part.length();
            elements.set(within, choose(part, index, vector.elements().get(index), elements.get(within)));
        }
        return part.shape().isEmpty()
                ? AveValue.Scalar.runtime(vector.element(), elements.getFirst())
                : new AveValue.Vector(vector.element(), part.shape(), elements);
    }

    AveValue.Vector insert(Span span, AveValue.Vector vector, List<Operand> subscripts, Operand operand) {
        Part part = part(span, vector, subscripts);
        List<Term> given;
        if (part.shape().isEmpty()) {
            AveValue.Scalar scalar = context.scalars().scalar(operand);
            if (!scalar.type().matches(vector.element())) {
                throw operand.mismatch(
                        "a value of type " + vector.element(),
                        "a vector's element is never converted implicitly; use `al.convert`");
            }
            given = List.of(context.builder()
                    .let(context.builder()
                            .bitcast(scalar.term(), vector.element().held())));
        } else {
            given = like(new AveValue.Vector(vector.element(), part.shape(), List.of()), operand)
                    .elements();
        }
        return vector.with(IntStream.range(0, vector.elements().size())
                .mapToObj(index -> choose(
                        part,
                        index,
                        given.get(index % part.length()),
                        vector.elements().get(index)))
                .toList());
    }

    private Term choose(Part part, int index, Term inside, Term outside) {
        Term isInside = context.builder().apply(ScalarOp.EQUAL, part.position(), index / part.length());
        return context.builder().apply(ScalarOp.SELECT, isInside, inside, outside);
    }

    private Part part(Span span, AveValue.Vector vector, List<Operand> subscripts) {
        SimtBuilder builder = context.builder();
        List<Long> shape = vector.shape();
        if (subscripts.size() > shape.size()) {
            throw new Rejection(
                    span,
                    "%s takes at most %s, but this has %d"
                            .formatted(
                                    vector.description(), Wording.count(shape.size(), "subscript"), subscripts.size()));
        }
        Term position = SimtBuilder.index(0);
        for (int axis = 0; axis < subscripts.size(); axis++) {
            AveValue.Scalar subscript = context.scalars().integer(subscripts.get(axis));
            Term index = context.scalars().index(subscript);
            long known = TermFolding.integer(index).orElse(0);
            if (known < 0 || known >= shape.get(axis)) {
                if (subscript.isStatic() && builder.isNeeded()) {
                    throw new Rejection(
                            subscripts.get(axis).span(),
                            "the subscript %d is outside %s".formatted(known, vector.description()));
                }
                index = SimtBuilder.index(0);
            }
            position = builder.apply(ScalarOp.ADD, builder.apply(ScalarOp.MULTIPLY, position, shape.get(axis)), index);
        }
        List<Long> rest = shape.subList(subscripts.size(), shape.size());
        long length = rest.stream().reduce(1L, Math::multiplyExact);
        return new Part(builder.let(position), rest.contains(length) ? List.of(length) : rest, (int) length);
    }
}
