package dev.hone.codegen.simt.cpu;

import static java.util.Objects.requireNonNull;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Turns each local memory into one array for the block, in which the threads of a vector take turns element by element.
 * The same subscript in every lane is then one contiguous access.
 *
 * <pre>
 * local[i]   to   array[thread / lanes][i][thread % lanes]
 * </pre>
 */
final class LocalMemories {
    /** The granule is the size of the widest element that is accessed. */
    private record Interleaved(Memory array, long granule, long bytesPerThread) {}

    private final int lanes;
    private final Map<Memory, Interleaved> arrays = new HashMap<>();

    private LocalMemories(SimtKernel kernel, int lanes) {
        this.lanes = lanes;
        long threads = Math.ceilDiv(kernel.geometry().threads(), lanes) * lanes;
        kernel.accesses(Memory.Space.LOCAL).forEach((memory, accesses) -> {
            long granule = accesses.stream()
                    .mapToLong(access -> access.element().bytes())
                    .max()
                    .orElseThrow();
            long bytes = Math.ceilDiv(memory.bytes(), granule) * granule;
            arrays.put(
                    memory,
                    new Interleaved(
                            new Memory(memory.toString(), Memory.Space.INTERNAL, bytes * threads, 1), granule, bytes));
        });
    }

    static SimtKernel interleave(SimtKernel kernel, int lanes) {
        return kernel.rewrite(new LocalMemories(kernel, lanes)::rewrite);
    }

    private List<Instruction> rewrite(Instruction instruction) {
        if (!(instruction instanceof Access access)
                || !arrays.containsKey(access.address().memory())) {
            return List.of(instruction);
        }
        return IntStream.range(0, access.count())
                .<Instruction>mapToObj(index -> switch (access) {
                    case Instruction.Load load ->
                        new Instruction.Load(List.of(load.results().get(index)), place(access, index), load.origin());
                    case Instruction.Store store ->
                        new Instruction.Store(List.of(store.values().get(index)), place(access, index), store.origin());
                })
                .toList();
    }

    private Address place(Access access, long index) {
        Interleaved local = requireNonNull(arrays.get(access.address().memory()));
        Term offset = access.address().offset().plus(index * access.element().bytes());
        Term thread = new Term.ThreadIndex();
        Term own = thread.apply(ScalarOp.DIVIDE, lanes)
                .times(local.bytesPerThread * lanes)
                .plus(thread.apply(ScalarOp.REMAINDER, lanes).times(local.granule));
        if (access.element().bytes() == local.granule) {
            return new Address(local.array, own.plus(offset.times(lanes)));
        }
        Term granules = offset.apply(ScalarOp.AND, -local.granule).times(lanes);
        return new Address(local.array, own.plus(granules).plus(offset.apply(ScalarOp.AND, local.granule - 1)));
    }
}
