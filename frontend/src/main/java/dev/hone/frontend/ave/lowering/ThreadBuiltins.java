package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Wording;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Coordinates, barriers, shuffles and printing. */
final class ThreadBuiltins {
    /** A percent sign, and then another, an integer's conversion, a float's, or nothing that can be printed. */
    private static final Pattern CONVERSION = Pattern.compile(
            "%(?:(%)|[-+ #0]*+\\d{0,3}(?:\\.\\d{0,3})?(?:(?:hh|h|ll|l|z|j|t)?([diouxXc])|[lL]?([fFeEgGaA])))?");

    private static final int WIDEST_SHUFFLE = 64;

    private ThreadBuiltins() {}

    static void addTo(Builtins table) {
        table.add("al.thread_id", "axis", call -> coordinate(call, Term::threadCoordinate));
        table.add("al.block_id", "axis", call -> coordinate(call, (_, axis) -> new Term.BlockIndex(axis)));
        table.add("al.block_dim", "axis", call -> size(call, geometry -> Extent.listOf(geometry.block())));
        table.add("al.grid_dim", "axis", call -> size(call, Geometry::grid));
        table.add("al.syncthreads", "", call -> {
            call.builder().emit(new Instruction.Barrier(call.span()));
            return new AveValue.Nothing();
        });
        table.add("al.shuffle", "value, lane, width", call -> shuffle(call, Intrinsic.SHUFFLE));
        table.add("al.shuffle_up", "value, distance, width", call -> shuffle(call, Intrinsic.SHUFFLE_UP));
        table.add("al.shuffle_down", "value, distance, width", call -> shuffle(call, Intrinsic.SHUFFLE_DOWN));
        table.add("al.shuffle_xor", "value, mask, width", call -> shuffle(call, Intrinsic.SHUFFLE_XOR));
        table.add("al.printf", "format[, ...]", ThreadBuiltins::print);
    }

    private static AveValue size(BuiltinCall call, Function<Geometry, List<Extent>> sizes) {
        return coordinate(
                call, (geometry, axis) -> Term.of(sizes.apply(geometry).get(axis)));
    }

    private static AveValue coordinate(BuiltinCall call, BiFunction<Geometry, Integer, Term> term) {
        int axis = (int) call.constant(0, 0, 2);
        return AveValue.Scalar.runtime(
                ScalarType.INDEX,
                call.context()
                        .geometry()
                        .map(geometry -> term.apply(geometry, axis))
                        .orElseGet(() -> new Register("coordinate", ElementType.I64)));
    }

    private static AveValue shuffle(BuiltinCall call, Intrinsic intrinsic) {
        Operand operand = call.get(0);
        AveValue.Vector values = operand.value() instanceof AveValue.Vector vector
                ? vector
                : call.context().tensors().flattened(new Operand(operand.span(), call.scalar(0)));
        ScalarType type = values.element();
        if (type == ScalarType.INDEX || type == ScalarType.BOOL) {
            throw operand.mismatch("an integer, a float or a vector", "convert it with `al.convert(value, al.i32)`");
        }
        call.context().report().warnIfUnsigned(call.span(), type);
        Term selector = call.builder().let(call.word(1));
        Term width = call.builder().let(call.word(2));
        long lanes = TermFolding.integer(width).orElse(1);
        if ((lanes < 1 || lanes > WIDEST_SHUFFLE) && call.builder().isReachable()) {
            throw new Rejection(
                    call.get(2).span(),
                    "a shuffle's width must be from 1 to %d, and this one is %d".formatted(WIDEST_SHUFFLE, lanes),
                    "a warp has 32 lanes, and a wave 64");
        }
        List<Register> results = values.elements().stream()
                .map(value -> call.emit(intrinsic).with(value, selector, width).result(type))
                .toList();
        return operand.value() instanceof AveValue.Vector
                ? values.with(results)
                : AveValue.Scalar.runtime(type, results.getFirst());
    }

    private static AveValue print(BuiltinCall call) {
        if (!(call.get(0).value() instanceof AveValue.Text(String format)) || format.isEmpty()) {
            throw call.get(0).mismatch("a format that is a non-empty string literal");
        }
        List<Boolean> takesFloat = new ArrayList<>();
        for (Matcher conversion = CONVERSION.matcher(format); conversion.find(); ) {
            if (conversion.group().length() == 1) {
                throw new Rejection(
                        call.get(0).span(),
                        "this format has a `%` that prints no number",
                        "use conversions such as `%d`, `%lld`, `%x` and `%f`, and `%%` for the sign itself");
            }
            if (conversion.group(1) == null) {
                takesFloat.add(conversion.group(3) != null);
            }
        }
        if (takesFloat.size() != call.arguments().size() - 1) {
            throw new Rejection(
                    call.span(),
                    "the format takes %s, but the call has %d"
                            .formatted(
                                    Wording.count(takesFloat.size(), "value"),
                                    call.arguments().size() - 1));
        }
        List<Term> values = new ArrayList<>();
        for (boolean isFloat : takesFloat) {
            AveValue.Scalar value = call.scalar(values.size() + 1);
            if (value.type().isFloat() != isFloat) {
                throw call.get(values.size() + 1)
                        .mismatch(isFloat ? "a float for this conversion" : "an integer for this conversion");
            }
            ScalarType printed =
                    isFloat ? ScalarType.F64 : value.type() == ScalarType.BOOL ? ScalarType.I32 : value.type();
            values.add(call.context().casts().cast(value, printed).term());
        }
        call.builder()
                .emit(new Instruction.Print(format.replaceAll("(%%)|(%[-+ #0.\\d]*+)L", "$1$2"), values, call.span()));
        return new AveValue.Nothing();
    }
}
