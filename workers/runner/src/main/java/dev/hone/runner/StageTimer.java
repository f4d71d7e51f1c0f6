package dev.hone.runner;

import dev.hone.model.StageTimes;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Reads a kernel's timers after each batch of calls that a {@link Timer} makes, and takes each one's median. */
final class StageTimer {
    /** The array that {@link StageTimes} describes, after some calls. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Batch(long[] words) {
        double nanos(int slot) {
            return (double) words[StageTimes.offset(slot)] / words[StageTimes.offset(StageTimes.CALL_SLOT) + 1];
        }

        double runs(int slot) {
            return (double) words[StageTimes.offset(slot) + 1] / words[StageTimes.offset(StageTimes.CALL_SLOT) + 1];
        }
    }

    private StageTimer() {}

    /** The size of the array. */
    static long bytes(int timers) {
        return (long) Long.BYTES * StageTimes.offset(StageTimes.FIRST_SLOT + timers);
    }

    /** Adds one reading to a slot of an array that no kernel keeps. */
    static void add(MemorySegment array, int slot, long nanos) {
        long[] pair = {nanos, 1};
        for (int word = 0; word < pair.length; word++) {
            int index = StageTimes.offset(slot) + word;
            array.setAtIndex(ValueLayout.JAVA_LONG, index, array.getAtIndex(ValueLayout.JAVA_LONG, index) + pair[word]);
        }
    }

    /** The repeater has one kernel, whose calls add to the array. */
    static StageTimes run(Repeater repeater, MemorySegment array, Request.Timers timers) {
        LongUnaryOperator kernel = repeater.kernels().getFirst();
        List<Batch> batches = new ArrayList<>();
        LongUnaryOperator recorded = calls -> {
            array.fill((byte) 0);
            long taken = kernel.applyAsLong(calls);
            batches.add(new Batch(array.toArray(ValueLayout.JAVA_LONG)));
            return taken;
        };
        Timing timing = new Timer(List.of(recorded), repeater::untimedNanos, timers.time(), Request.TimingMode.TRIAL)
                .run()
                .getFirst();
        List<Batch> warm = batches.subList(batches.size() - timing.samples().size(), batches.size());
        List<Integer> slots = IntStream.range(0, timers.count())
                .mapToObj(timer -> StageTimes.FIRST_SLOT + timer)
                .toList();
        return new StageTimes(
                timing.median(),
                slots.stream().map(slot -> nanos(warm, slot)).toList(),
                slots.stream().map(warm.getLast()::runs).toList());
    }

    private static double nanos(List<Batch> batches, int slot) {
        double readings = batches.getLast().runs(slot) * median(batches, batch -> batch.nanos(StageTimes.EMPTY_SLOT));
        return Math.max(0, median(batches, batch -> batch.nanos(slot)) - readings);
    }

    private static double median(List<Batch> batches, ToDoubleFunction<Batch> figure) {
        return Timing.median(batches.stream().map(figure::applyAsDouble).toList());
    }
}
