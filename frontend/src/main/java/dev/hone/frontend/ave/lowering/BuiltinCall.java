package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.Bits;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * @param tensorName for any memory that the call allocates
 * @param parameters the names of the builtin's own
 */
record BuiltinCall(Frame frame, Span span, String tensorName, List<String> parameters, List<Operand> arguments) {
    Operand get(int index) {
        return arguments.get(index);
    }

    boolean has(int index) {
        return index < arguments.size();
    }

    LoweringContext context() {
        return frame.context;
    }

    SimtBuilder builder() {
        return context().builder();
    }

    AveValue.Scalar scalar(int index) {
        return context().scalars().scalar(get(index));
    }

    /** A function that is checked by itself may be a helper, whose parameters lie wherever its callers' tensors do. */
    AveValue.Tensor sharedTensor(int index) {
        AveValue.Tensor tensor = get(index).tensor();
        boolean isParameter = tensor.address().memory().space() == Memory.Space.GLOBAL;
        return isParameter && context().allowsUnknowns() ? tensor : get(index).tensorIn(Memory.Space.SHARED);
    }

    /** An integer, cast to an i32. */
    Term word(int index) {
        return builder().convert(context().scalars().integer(get(index)).term(), ElementType.I32);
    }

    /** A static integer or bool, within a range. */
    long constant(int index, long min, long max) {
        Operand operand = get(index);
        String what = "`" + parameters.get(index) + "`";
        AveValue.Scalar scalar = operand.value() instanceof AveValue.Scalar flag && flag.type() == ScalarType.BOOL
                ? flag
                : context().scalars().integer(operand);
        if (!scalar.isStatic()) {
            throw new Rejection(
                    operand.span(),
                    what + " must be static, but this is only known at run time",
                    "use a literal, a constant or an `al.constexpr` parameter");
        }
        long value = TermFolding.integer(scalar.term()).orElseThrow(Rejection::silent);
        if (value < min || value > max) {
            String range = min == max ? Long.toString(min) : "from %d to %d".formatted(min, max);
            throw new Rejection(operand.span(), "%s must be %s, and this is %d".formatted(what, range, value));
        }
        return value;
    }

    /** A scalar, vector or tensor of 32-bit integers, or of elements that pack into as many. */
    List<Term> words(int index, int count, ScalarType... packed) {
        AveValue.Vector given = context().tensors().flattened(get(index));
        ScalarType element = given.element();
        if (element == ScalarType.INDEX && count == 1 && given.elements().size() == 1) {
            return List.of(word(index));
        }
        if (!(element.isWord() || List.of(packed).contains(element))
                || given.elements().size() * element.bytes() != count * Integer.BYTES) {
            throw get(index)
                    .mismatch(Wording.count(count, "32-bit integer")
                            + Stream.of(packed)
                                    .map(type -> " or " + count * Integer.BYTES / type.bytes() + " " + type)
                                    .collect(Collectors.joining()));
        }
        return Bits.regroup(builder(), given.elements(), ElementType.I32);
    }

    /** A scalar, vector or tensor of exactly these elements. */
    List<Term> elements(int index, int count, ScalarType type) {
        AveValue.Vector given = context().tensors().flattened(get(index));
        if (given.element() != type || given.elements().size() != count) {
            throw get(index).mismatch(count == 1 ? "a value of type " + type : count + " " + type);
        }
        return given.elements();
    }

    Address allocate(Memory.Space space, long bytes, long alignment) {
        return context().allocator().at(span, tensorName, space, bytes, alignment);
    }

    /** Starts an intrinsic's instruction. */
    IntrinsicCall emit(Intrinsic intrinsic) {
        return new IntrinsicCall(builder(), intrinsic, span);
    }
}
