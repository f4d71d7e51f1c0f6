package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The registers in which one call of a function leaves what it returns. */
final class Results {
    private final LoweringContext context;
    private final Expression.Name function;
    private final boolean isTuple;
    private final List<AveValue> slots = new ArrayList<>();

    /** Declares registers for the results' types. */
    Results(LoweringContext context, Expression.Name function, FunctionSignature signature) {
        this.context = context;
        this.function = function;
        isTuple = signature.returnsTuple();
        for (Operand type : signature.resultTypes()) {
            slots.add(context.report().attempt(() -> slot(type)).orElse(new AveValue.Unknown()));
        }
    }

    int count() {
        return slots.size();
    }

    AveValue value() {
        return isTuple
                ? new AveValue.Tuple(List.copyOf(slots))
                : slots.isEmpty() ? new AveValue.Nothing() : slots.getFirst();
    }

    /** The only exit needs no registers. Its values then keep what a back end can tell of them, such as a stride across threads. */
    void set(Span statement, Optional<Operand> given, boolean isOnlyExit) {
        Optional<Operand> value = given.filter(operand -> !operand.value().equals(new AveValue.Nothing()));
        if (slots.isEmpty()) {
            if (value.isPresent() && !value.get().isUnknown()) {
                throw new Rejection(
                        value.get().span(),
                        function + " declares no result",
                        "annotate a helper's result, as in `-> al.f32`; a kernel returns nothing");
            }
            return;
        }
        Operand operand = value.orElseThrow(() -> new Rejection(statement, function + " must return a value"));
        List<Operand> items = isTuple ? operand.items(slots.size()) : List.of(operand);
        for (int index = 0; index < slots.size(); index++) {
            AveValue slot = slots.get(index);
            AveValue converted = converted(items.get(index), slot);
            if (isOnlyExit) {
                slots.set(index, converted.kept(context.builder(), function.text()));
            } else if (context.builder().isReachable()) {
                Iterator<Term> terms = terms(converted).iterator();
                terms(slot).forEach(register -> context.builder().assign((Register) register, terms.next()));
            }
        }
    }

    private AveValue slot(Operand type) {
        if (type.value() instanceof AveValue.TensorOf(ScalarType element, Layout layout)) {
            if (layout.count() > Vectors.MAX_LENGTH) {
                throw new Rejection(
                        type.span(),
                        "a result is a vector, which holds at most " + Vectors.MAX_LENGTH + " elements",
                        "take a tensor parameter, and fill that");
            }
            context.report().warnIfUnsigned(type.span(), element);
            return new AveValue.Vector(
                    element,
                    layout.shape(),
                    Stream.<Term>generate(() -> register(element))
                            .limit(layout.count())
                            .toList());
        }
        if (type.value() instanceof AveValue.Dtype(ScalarType scalar)) {
            context.report().warnIfUnsigned(type.span(), scalar);
            return AveValue.Scalar.runtime(scalar, register(scalar));
        }
        throw type.mismatch("a result's type, such as `al.f32` or `al.Tensor((4,), al.f32)`");
    }

    private Register register(ScalarType type) {
        return context.builder().variable(function.text(), Term.of(type.held(), 0));
    }

    private AveValue converted(Operand operand, AveValue slot) {
        if (slot instanceof AveValue.Scalar scalar) {
            return AveValue.Scalar.runtime(
                    scalar.type(),
                    context.casts().passed(operand, scalar.type()).term());
        }
        if (!(slot instanceof AveValue.Vector vector)) {
            return slot;
        }
        AveValue.Vector given = context.tensors().flattened(operand);
        if (!given.element().matches(vector.element())
                || given.elements().size() != vector.elements().size()) {
            throw operand.mismatch(vector.description());
        }
        return vector.with(context.vectors().as(given, vector.element()).elements());
    }

    private static List<Term> terms(AveValue value) {
        return value instanceof AveValue.Scalar scalar
                ? List.of(scalar.term())
                : value instanceof AveValue.Vector vector ? vector.elements() : List.of();
    }
}
