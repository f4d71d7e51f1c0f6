package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.host.PythonFloats;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Rejection;
import java.util.List;
import java.util.Locale;

/** Conversions and functions of numbers, and the few builtins of Python's own. */
final class MathBuiltins {
    private MathBuiltins() {}

    static void addTo(Builtins table) {
        table.add(
                "al.convert",
                "x, dtype",
                call -> call.context().casts().explicit(call.get(0), call.get(1).dtype()));
        table.add("al.bitcast", "x, dtype", MathBuiltins::bitcast);
        table.add("al.select", "condition, x, y", MathBuiltins::select);
        table.add("al.fma", "x, y, z", MathBuiltins::fusedMultiplyAdd);
        for (String name : List.of("min", "max")) {
            ScalarOp op = name.equals("min") ? ScalarOp.MIN_NUMBER : ScalarOp.MAX_NUMBER;
            table.add("al." + name, "x, y", call -> extreme(call, op));
            table.add(name, "x, y[, ...]", call -> extreme(call, op));
        }
        for (ScalarOp op : List.of(
                ScalarOp.ABS,
                ScalarOp.EXP,
                ScalarOp.EXP2,
                ScalarOp.LOG,
                ScalarOp.LOG2,
                ScalarOp.SQRT,
                ScalarOp.TANH,
                ScalarOp.ERF)) {
            table.add("al." + op.name().toLowerCase(Locale.ROOT), "x", call -> {
                AveValue.Scalar value = real(call, 0);
                return AveValue.Scalar.runtime(value.type(), call.builder().apply(op, value.term()));
            });
        }
        table.add(
                "int",
                "x",
                call -> call.scalar(0).type().isInteger()
                        ? call.get(0).value()
                        : call.context().casts().cast(call.scalar(0), ScalarType.I32));
        table.add("float", "x", MathBuiltins::toFloat);
        table.add("len", "x", MathBuiltins::length);
    }

    private static AveValue.Scalar real(BuiltinCall call, int index) {
        AveValue.Scalar value = call.scalar(index);
        if (!value.type().held().isFloat()) {
            throw call.get(index)
                    .mismatch("a float of at least 16 bits", "convert it with `al.convert(value, al.f32)`");
        }
        return value;
    }

    private static AveValue bitcast(BuiltinCall call) {
        ScalarType to = call.get(1).dtype();
        if (call.get(0).isUnknown()) {
            return AveValue.Scalar.pending(to);
        }
        AveValue.Scalar value = call.scalar(0);
        ScalarType from = value.type();
        if (from == ScalarType.BOOL || from == ScalarType.INDEX || from.bytes() != to.bytes()) {
            throw new Rejection(
                    call.span(),
                    "`bitcast` needs two types of one width, and %s and %s are not".formatted(from, to),
                    "change the width with `al.convert`");
        }
        return AveValue.Scalar.runtime(to, call.builder().bitcast(value.term(), to.held()));
    }

    private static AveValue select(BuiltinCall call) {
        AveValue.Scalar condition = call.get(0).isUnknown() ? AveValue.Scalar.pending(ScalarType.BOOL) : call.scalar(0);
        if (condition.type() != ScalarType.BOOL) {
            throw call.get(0).mismatch("a bool", "compare it, as in `x != 0`");
        }
        return new ShortCircuits(call.frame()).select(call.span(), condition, call.get(1), call.get(2));
    }

    private static AveValue fusedMultiplyAdd(BuiltinCall call) {
        Vectors vectors = call.context().vectors();
        if (call.get(0).value() instanceof AveValue.Vector first
                && first.element().held().isFloat()) {
            return vectors.map(
                    ScalarOp.FUSED_MULTIPLY_ADD,
                    first,
                    vectors.like(first, call.get(1)),
                    vectors.like(first, call.get(2)));
        }
        AveValue.Scalar x = real(call, 0);
        AveValue.Scalar y = real(call, 1);
        AveValue.Scalar z = real(call, 2);
        if (x.type() != y.type() || x.type() != z.type()) {
            throw new Rejection(
                    call.span(),
                    "`fma` needs three floats of one type, and these are %s, %s and %s"
                            .formatted(x.type(), y.type(), z.type()),
                    "convert them with `al.convert`");
        }
        return AveValue.Scalar.runtime(
                x.type(), call.builder().apply(ScalarOp.FUSED_MULTIPLY_ADD, x.term(), y.term(), z.term()));
    }

    private static AveValue extreme(BuiltinCall call, ScalarOp op) {
        return call.arguments().stream()
                .reduce((left, right) ->
                        new Operand(call.span(), call.context().operators().promoting(call.span(), op, left, right)))
                .orElseThrow()
                .value();
    }

    private static AveValue toFloat(BuiltinCall call) {
        if (call.get(0).value() instanceof AveValue.Text(String text)) {
            return AveValue.Scalar.literal(
                    ScalarType.F64,
                    PythonFloats.parse(text)
                            .orElseThrow(() -> new Rejection(call.get(0).span(), "this string is not a float")));
        }
        return call.context().casts().explicit(call.get(0), ScalarType.F64);
    }

    private static AveValue length(BuiltinCall call) {
        return switch (call.get(0).value()) {
            case AveValue.Tuple tuple ->
                AveValue.Scalar.literal(ScalarType.I32, tuple.items().size());
            case AveValue.Vector vector ->
                AveValue.Scalar.literal(ScalarType.I32, vector.shape().getFirst());
            case AveValue.Tensor tensor
            when tensor.layout().rank() > 0 -> {
                List<Layout.Axis> first = tensor.layout()
                        .axes()
                        .subList(0, tensor.layout().groups().getFirst());
                Term length = first.stream()
                        .map(Layout.Axis::extent)
                        .reduce((left, right) -> call.builder().apply(ScalarOp.MULTIPLY, left, right))
                        .orElseThrow();
                yield new AveValue.Scalar(
                        ScalarType.INDEX,
                        length,
                        Layout.flat(first).isStatic() ? AveValue.Stage.STATIC : AveValue.Stage.RUNTIME);
            }
            default -> throw call.get(0).mismatch("a tuple, a vector or a tensor");
        };
    }
}
