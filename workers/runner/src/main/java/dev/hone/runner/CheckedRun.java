package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.model.Unread;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs a kernel in checked mode on as much of its grid as there is time for, and sees what it reads. */
final class CheckedRun {
    /** Each sample of the grid is at most this many times the last, so that a poor estimate of its time costs little. */
    private static final long GROWTH = 8;

    private final HostKernels hostKernels;
    private final CompiledKernel kernel;
    private final Buffers buffers;
    private final List<MemorySegment> marks;
    private final MemorySegment chosen;
    private long covered;

    /** @param untaken how many of the last arguments the kernel lacks, as one for an exact shape lacks the ranged sizes */
    CheckedRun(Arena arena, HostKernels hostKernels, CompiledKernel kernel, Buffers buffers, long blocks, int untaken) {
        this.hostKernels = hostKernels;
        this.kernel = kernel;
        this.buffers = buffers;
        List<TensorType> types = buffers.signature().all();
        marks = types.subList(0, types.size() - untaken).stream()
                .map(type -> Buffers.allocate(arena, type).memory())
                .toList();
        chosen = arena.allocate(blocks);
    }

    /**
     * Runs ever larger samples until one fails, one is the whole grid, or the time is spent. The first and the last block
     * run however long they take.
     *
     * @param reset undoes a run
     */
    CallResult run(Duration budget, InputSet.Garbage garbage, Runnable reset) {
        long end = System.nanoTime() + budget.toNanos();
        long blocks = chosen.byteSize();
        List<MemorySegment> arguments = Stream.of(buffers.arguments().subList(0, marks.size()), marks, List.of(chosen))
                .flatMap(List::stream)
                .toList();
        for (long count = Math.min(2, blocks); ; ) {
            choose(count);
            reset.run();
            long start = System.nanoTime();
            CallResult result = hostKernels.call(kernel, arguments, garbage);
            long now = System.nanoTime();
            long affordable = (long) ((double) count * (end - now) / Math.max(1, now - start));
            if (result.status() != 0 || count == blocks || affordable < Math.min(blocks, 2 * count)) {
                return result;
            }
            // Where the whole grid fits with room to spare, further samples would only add to its time.
            count = affordable >= GROWTH * blocks ? blocks : Math.min(blocks, Math.min(affordable, GROWTH * count));
        }
    }

    /** One block from each of some equal parts of the grid, at random so that no stride of the kernel's is favoured. */
    private void choose(long count) {
        long blocks = chosen.byteSize();
        SplittableRandom random = new SplittableRandom(count);
        chosen.fill((byte) 0);
        for (long part = 0; part < count; part++) {
            long block = part == 0
                    ? 0
                    : part == count - 1
                            ? blocks - 1
                            : random.nextLong(part * blocks / count, (part + 1) * blocks / count);
            chosen.set(ValueLayout.JAVA_BYTE, block, (byte) 1);
        }
        covered = count;
    }

    /** How many blocks the last sample had. */
    long covered() {
        return covered;
    }

    boolean coveredAll() {
        return covered == chosen.byteSize();
    }

    /** The elements of the input tensors that no block has read. */
    List<Unread> unread() {
        List<Unread> found = new ArrayList<>();
        List<Signature.Parameter> inputs = buffers.signature().having(Role::isInput);
        for (Signature.Parameter input : inputs) {
            Elements read = new Elements(
                    input.type().element(),
                    marks.get(buffers.signature().parameters().indexOf(input)));
            BitSet elements = new BitSet();
            int count = input.isScalar() ? 0 : Math.clamp(read.count(), 0, Integer.MAX_VALUE);
            IntStream.range(0, count).filter(index -> read.bits(index) == 0).forEach(elements::set);
            if (!elements.isEmpty()) {
                found.add(Unread.of(inputs.indexOf(input), elements));
            }
        }
        return found;
    }
}
