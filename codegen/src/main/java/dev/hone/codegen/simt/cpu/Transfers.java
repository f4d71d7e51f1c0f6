package dev.hone.codegen.simt.cpu;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Memory;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The loads and stores of a vector of threads. No inactive lane's memory is written, or read outside its neighbours'. */
record Transfers(Ir ir, Divergence divergence, Lanes lanes, Map<Memory, Ssa> memories) {
    /** Up to this many elements from lane to lane, one wide access and shuffles beat a gather. */
    private static final int WIDEST_STEP = 8;

    void load(Instruction.Load load, Mask mask) {

        long step = step(load);
        List<Ssa> values;
        if (step == 0) {
            values = first(load).loadEach(load.count());
        } else if (step >= load.count() && step <= WIDEST_STEP) {
            values = mask.ifFull(
                    () -> loadSpan(load, (int) step),
                    () -> step == 1 ? List.of(first(load).load(mask.bits())) : gather(load, mask));
        } else {
            values = gather(load, mask);
        }
        Streams.forEachPair(load.results().stream(), values.stream(), lanes::write);
    }

    private List<Ssa> loadSpan(Access access, int step) {
        int length = (divergence.lanes() - 1) * step + access.count();
        if (step == 1) {
            return List.of(first(access).load(length, length));
        }
        // Two halves that overlap stay inside the span, and have a length that LLVM handles well.
        int half = Integer.highestOneBit(length - 1);
        Pointer first = first(access);
        Ssa front = first.load(half, half);
        Ssa back = first.plus(length - half).load(half, half);
        return each(
                access,
                index -> ir.shuffle(
                        front,
                        back,
                        IntStream.range(0, divergence.lanes())
                                .map(lane -> lane * step + index)
                                .mapToObj(position -> position < half ? position : position + 2 * half - length)
                                .toList()));
    }

    private List<Ssa> gather(Access access, Mask mask) {
        Ssa offsets = lanes.all(access.address().offset());
        return each(access, index -> start(access).plus(index).gather(offsets, mask.bits()));
    }

    void store(Instruction.Store store, Mask mask) {

        long step = step(store);
        if (step == 0
                && store.values().stream()
                        .allMatch(value -> divergence.of(value).isUniform())) {
            Pointer first = first(store);
            for (int index = 0; index < store.count(); index++) {
                first.plus(index).store(lanes.first(store.values().get(index)));
            }
            return;
        }
        List<Ssa> values = store.values().stream().map(lanes::all).toList();
        if (step != store.count() || step > WIDEST_STEP || Long.bitCount(step) != 1) {
            scatter(store, values, mask);
            return;
        }
        mask.ifFull(
                () -> {
                    first(store).store(interleaved(values));
                    return List.of();
                },
                () -> {
                    // A mask may turn out to have one constant lane, of which LLVM 22 stores a truncated integer too
                    // wide.
                    if (step == 1 && values.getFirst().type().isFloat()) {
                        first(store).store(values.getFirst(), mask.bits());
                    } else {
                        scatter(store, values, mask);
                    }
                    return List.of();
                });
    }

    /** The first lane of every value, then the second, and so on. Their number is a power of two. */
    private Ssa interleaved(List<Ssa> values) {
        if (values.size() == 1) {
            return values.getFirst();
        }
        int group = values.size() / 2;
        Ssa front = interleaved(values.subList(0, group));
        Ssa back = interleaved(values.subList(group, values.size()));
        int length = front.type().lanes();
        return ir.shuffle(
                front,
                back,
                IntStream.range(0, 2 * length)
                        .mapToObj(position ->
                                position / group % 2 * length + position / (2 * group) * group + position % group)
                        .toList());
    }

    private void scatter(Access access, List<Ssa> values, Mask mask) {
        Ssa offsets = lanes.all(access.address().offset());
        for (int index = 0; index < values.size(); index++) {
            start(access).plus(index).scatter(values.get(index), offsets, mask.bits());
        }
    }

    /** The elements from each lane's address to the next's, or a negative number if that is no constant. */
    private long step(Access access) {
        long bytes = divergence.stride(access.address()).orElse(-1);
        return bytes >= 0 && bytes % access.element().bytes() == 0
                ? bytes / access.element().bytes()
                : -1;
    }

    private Pointer start(Access access) {
        return new Pointer(ir, requireNonNull(memories.get(access.address().memory())), Type.stored(access.element()));
    }

    private Pointer first(Access access) {
        return start(access)
                .as(Type.I8)
                .plus(lanes.first(access.address().offset()))
                .as(Type.stored(access.element()));
    }

    private static List<Ssa> each(Access access, IntFunction<Ssa> element) {
        return IntStream.range(0, access.count()).mapToObj(element).toList();
    }
}
