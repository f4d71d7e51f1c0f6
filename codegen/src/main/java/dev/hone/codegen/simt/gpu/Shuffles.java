package dev.hone.codegen.simt.gpu;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.GREATER;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static java.util.Objects.requireNonNull;

import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.Range;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.Gpu;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Shuffles within groups of a width, as {@code shfl.sync} or {@code ds_bpermute}. MLIR's {@code gpu.shuffle} does not
 * serve, since its width is the number of lanes that take part.
 */
record Shuffles(Ir ir, Gpu gpu, TermEmitter terms) {
    /** By NVIDIA's names. */
    private enum Mode {
        IDX,
        UP,
        DOWN,
        BFLY
    }

    private static final Map<Intrinsic, Mode> MODES = Map.of(
            Intrinsic.SHUFFLE, Mode.IDX,
            Intrinsic.SHUFFLE_UP, Mode.UP,
            Intrinsic.SHUFFLE_DOWN, Mode.DOWN,
            Intrinsic.SHUFFLE_XOR, Mode.BFLY);

    private static final int LAST_LANE = 31;

    static boolean isShuffle(Instruction instruction) {
        return instruction instanceof Instruction.Call call && MODES.containsKey(call.intrinsic());
    }

    /** Puts a check before each shuffle whose width is computed. */
    static SimtKernel checkWidths(SimtKernel kernel, Gpu gpu) {
        return kernel.rewrite(instruction -> {
            if (!(instruction instanceof Instruction.Call call)
                    || !isShuffle(call)
                    || call.operands().getLast() instanceof Term.Constant) {
                return List.of(instruction);
            }
            Term width = call.operands().getLast();
            Term wrong = width.apply(LESS, 1)
                    .apply(OR, width.apply(GREATER, gpu.warp()))
                    .apply(OR, width.apply(AND, width.plus(-1)).apply(NOT_EQUAL, 0));
            Instruction fail = new Instruction.Fail(rule(gpu), List.of(), call.origin());
            return List.of(new Instruction.If(wrong, List.of(fail), List.of()), instruction);
        });
    }

    private static String rule(Gpu gpu) {
        return "on %s, a shuffle's width must be a power of two up to %d".formatted(gpu, gpu.warp());
    }

    void emit(Instruction.Call call, ActiveMask mask) {
        HeldValue selector = terms.of(call.operands().get(1));
        HeldValue width = terms.of(call.operands().get(2));
        Range lanes = width.range();
        if (lanes.isConstant() && (lanes.exponent() < 0 || lanes.low() > gpu.warp())) {
            throw new CompileException(Diagnostic.error(
                    call.origin(),
                    rule(gpu) + ", and this one is " + lanes.low(),
                    "NVIDIA's warps have 32 lanes, and AMD's waves 64"));
        }
        Ssa value = terms.whole(call.operands().getFirst());
        Mode mode = requireNonNull(MODES.get(call.intrinsic()));
        Ssa source = source(mode, terms.word(selector), terms.word(width));
        UnaryOperator<Ssa> move = switch (gpu.vendor()) {
            case CUDA -> onNvidia(mode, selector, lanes, source, mask);
            case HIP ->
                word -> ir.instruction("llvm.amdgcn.ds.bpermute", List.of(ir.multiply(source, Integer.BYTES), word));
        };
        terms.set(call.results().getFirst(), byWords(value, word -> mask.ifPresent(source, move.apply(word))));
    }

    /** The lane that this one reads. */
    private Ssa source(Mode mode, Ssa selector, Ssa width) {
        Ssa lane = ir.and(terms.word(terms.of(new Term.ThreadIndex())), gpu.warp() - 1);
        Ssa last = ir.add(width, -1);
        Ssa position = ir.and(lane, last);
        Ssa wanted = switch (mode) {
            case IDX -> ir.and(selector, last);
            case UP -> ir.subtract(position, selector);
            case DOWN -> ir.add(position, selector);
            case BFLY -> ir.apply("arith.xori", position, selector);
        };
        return ir.select(ir.compare("ult", wanted, width), ir.add(ir.subtract(lane, position), wanted), lane);
    }

    /** The instruction's own modes differ from Ave's for a selector that is not less than the width. */
    private UnaryOperator<Ssa> onNvidia(Mode mode, HeldValue selector, Range width, Ssa source, ActiveMask mask) {
        boolean direct =
                width.isConstant() && (mode == Mode.IDX || selector.range().isWithin(0, width.low() - 1));
        String name = "llvm.nvvm.shfl.sync.%s.i32"
                .formatted((direct ? mode : Mode.IDX).name().toLowerCase(Locale.ROOT));
        Ssa operand = direct ? terms.word(selector) : source;
        // The bits of a lane's number that name its group, and below them the last position that may be read.
        long limits =
                direct ? ((gpu.warp() - width.low()) << Byte.SIZE) | (mode == Mode.UP ? 0 : LAST_LANE) : LAST_LANE;
        return word -> ir.instruction(name, List.of(mask.mask(), word, operand, ir.constant(Type.I32, limits)));
    }

    private Ssa byWords(Ssa value, UnaryOperator<Ssa> move) {
        Type type = value.type();
        if (type.bits() < Integer.SIZE) {
            return ir.convert("arith.trunci", move.apply(ir.convert("arith.extui", value, Type.I32)), type);
        }
        GpuOperations operations = new GpuOperations(ir);
        List<Ssa> words = operations.split(operations.bitcast(value, Type.I32.withLanes(type.bits() / Integer.SIZE)));
        return operations.bitcast(operations.join(words.stream().map(move).toList()), type);
    }
}
