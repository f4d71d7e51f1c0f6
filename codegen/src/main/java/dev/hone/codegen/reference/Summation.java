package dev.hone.codegen.reference;

import com.google.common.math.LongMath;
import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Adds up a term from each point of some loops, along one of them. It shares no code with the schedules' sums, whose
 * tolerance depends on its error.
 *
 * <p>In the kernel's own precision, a long sum is a sum of blocks, each of which is added in the same way. The wide
 * reference has no wider type for f64, so it keeps what each addition loses. Any other sum is added in order.
 *
 * @param nest runs the loops over the terms
 * @param reduced the loop that is summed
 * @param walk lays a buffer of sums along the loops
 * @param term gets an element of each input
 */
record Summation(
        GenericLoops loops,
        TermLoops nest,
        List<Long> extents,
        int reduced,
        List<GenericLoops.Window> inputs,
        Function<Buffer, GenericLoops.Window> walk,
        Function<List<Ssa>, Ssa> term) {
    private static final long MAX_SHORT_TERMS = 1024;

    /** The most terms or smaller blocks in one block. A power of two. */
    private static final long BLOCK = 256;

    /** Does what {@link GenericLoops#run} does, in any order that keeps that of each sum's terms. */
    interface TermLoops {
        void run(
                List<Long> extents,
                List<GenericLoops.Window> inputs,
                List<GenericLoops.Window> outputs,
                UnaryOperator<List<Ssa>> body);
    }

    /** Allocates the buffers that a sum needs beside its result, and of the same type. The caller releases them. */
    static List<Buffer> temporaries(KernelFrame frame, TensorType result, long terms) {
        return Stream.generate(() -> frame.allocate(result))
                .limit(temporaryCount(result.element(), frame.precision(), terms))
                .toList();
    }

    /** Whether a sum of some terms is too inaccurate if they are simply added in order. */
    static boolean needsCare(ElementType type, Precision precision, long terms) {
        return temporaryCount(type, precision, terms) > 0;
    }

    /** Exactly what a float addition rounded away. */
    static Ssa lost(Ir ir, Ssa before, Ssa addend, Ssa after) {
        Ssa added = ir.subtract(after, before);
        return ir.add(ir.subtract(before, ir.subtract(after, added)), ir.subtract(addend, added));
    }

    private static int temporaryCount(ElementType type, Precision precision, long terms) {
        if (precision == Precision.WIDE) {
            return type == ElementType.F64 ? 1 : 0;
        }
        return type.isFloat() && terms > MAX_SHORT_TERMS
                ? LongMath.log2(terms - 1, RoundingMode.FLOOR) / LongMath.log2(BLOCK, RoundingMode.UNNECESSARY)
                : 0;
    }

    void into(Buffer sums, List<Buffer> temporaries) {
        if (loops.precision() == Precision.WIDE && !temporaries.isEmpty()) {
            compensated(sums, temporaries.getFirst());
        } else {
            blocked(sums, temporaries);
        }
    }

    /** Each temporary holds the sums of one level of blocks. */
    private void blocked(Buffer sums, List<Buffer> temporaries) {
        Ir ir = loops.ir();
        clear(sums);
        if (temporaries.isEmpty()) {
            nest.run(
                    extents,
                    inputs,
                    List.of(walk.apply(sums)),
                    elements -> List.of(ir.add(elements.getLast(), term.apply(elements))));
            return;
        }
        inBlocks(ir, extents.get(reduced), LongMath.pow(BLOCK, temporaries.size()), (start, length) -> {
            Buffer block = temporaries.getFirst();
            part(start, length).blocked(block, temporaries.subList(1, temporaries.size()));
            loops.map(List.of(block), sums, elements -> ir.add(elements.getLast(), elements.getFirst()));
        });
    }

    /** Gives the body the start and the length of each block of some terms, in order. The last may be shorter. */
    static void inBlocks(Ir ir, long terms, long length, BiConsumer<Ssa, Long> body) {
        long rest = terms % length;
        long end = terms - rest;
        if (end > 0) {
            ir.loop(end, length, start -> body.accept(start, length));
        }
        if (rest > 0) {
            body.accept(ir.constant(end), rest);
        }
    }

    private Summation part(Ssa start, long length) {
        List<Long> shorter = new ArrayList<>(extents);
        shorter.set(reduced, length);
        List<GenericLoops.Window> moved = inputs.stream()
                .map(input -> input.shifted(input.loops().indexOf(reduced), start))
                .toList();
        return new Summation(loops, nest, shorter, reduced, moved, walk, term);
    }

    private void clear(Buffer buffer) {
        Type held = loops.precision().register(buffer.type().element());
        loops.map(List.of(), buffer, _ -> loops.ir().constant(held, 0));
    }

    private void compensated(Buffer sums, Buffer losses) {
        Ir ir = loops.ir();
        Stream.of(sums, losses).forEach(this::clear);
        nest.run(extents, inputs, List.of(walk.apply(sums), walk.apply(losses)), elements -> {
            Ssa before = elements.get(inputs.size());
            Ssa addend = term.apply(elements);
            Ssa after = ir.add(before, addend);
            return List.of(after, ir.add(elements.getLast(), lost(ir, before, addend, after)));
        });
        // An infinite sum has a loss of NaN.
        loops.map(List.of(losses), sums, elements -> {
            Ssa lost = elements.getFirst();
            return ir.select(ir.compare("ord", lost, lost), ir.add(elements.getLast(), lost), elements.getLast());
        });
    }
}
