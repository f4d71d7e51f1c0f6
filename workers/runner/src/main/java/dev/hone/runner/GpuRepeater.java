package dev.hone.runner;

import dev.hone.model.Cache;
import dev.hone.model.Signature;
import dev.hone.model.StageTimes;
import dev.hone.runner.driver.Card;
import dev.hone.runner.driver.Context;
import dev.hone.runner.driver.LoadedModule;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * Times kernels between two events on the device. The stream is held up while a burst of calls is queued, and a burst whose
 * queueing outlasts the hold is timed again, so the host's speed is in no sample. Where buffers must be put back or the
 * cache emptied, a burst is one call.
 */
final class GpuRepeater implements Repeater {
    /** A burst grows until the events' own cost and resolution are a hundredth or so of it. */
    private static final double ENOUGH_NANOS = 300_000;

    /** A driver's queue takes about a thousand launches before it makes the host wait. */
    private static final int MAX_LAUNCHES = 256;

    private static final long MAX_BURST_NANOS = 2_000_000;

    /** Enough to queue a driver's whole queue at 20 us a launch. */
    private static final long MAX_HOLD_NANOS = 20_000_000;

    private static final long HOLD_MARGIN_NANOS = 20_000;

    /** No hold is long enough for more launches than the driver's queue takes, since the host then waits for the hold. */
    private static final int MAX_TRIES = 4;

    /** The share of a burst's time for which the device may have waited for the host. */
    private static final double MAX_IDLE_SHARE = 0.01;

    /** AMD's last level of cache is 256 MiB at most, and HIP does not report it. */
    private static final long MIN_FLUSH_ON_HIP = 512L << 20;

    /** Of one buffer. Each is a copy that the host queues before every call. */
    static final int MAX_RESTORED_PARTS = 16;

    private final Context context;
    private final GpuBuffers buffers;
    private final LoadedModule.Arguments arguments;
    private final List<Runnable> resets = new ArrayList<>();
    private List<LongUnaryOperator> kernels;
    private long untimedNanos;

    GpuRepeater(
            Arena arena,
            Context context,
            List<LoadedModule> modules,
            Buffers host,
            List<Buffers.Restoration> restorations,
            long scratchBytes,
            Cache cache) {
        this.context = context;
        buffers = new GpuBuffers(arena, context, host, scratchBytes, InputSet.Garbage.NOT_A_NUMBER);
        arguments = buffers.table();
        for (Buffers.Restoration each : restorations) {
            long address = buffers.onDevice(each.buffer());
            MemorySegment contents = buffers.copyOf(each.contents());
            resets.add(() -> context.copy(address, contents.address(), contents.byteSize()));
        }
        if (cache == Cache.COLD) {
            Card card = context.card();
            long minBytes = switch (card.vendor()) {
                case CUDA -> 1;
                case HIP -> MIN_FLUSH_ON_HIP;
            };
            long bytes = Math.max(4 * card.level2Bytes(), minBytes);
            long other = context.allocate(arena, bytes);
            resets.add(() -> context.fill(other, bytes, (byte) 0));
        }
        kernels = modules.stream().<LongUnaryOperator>map(Bursts::new).toList();
    }

    /** From now on it calls one kernel with an event after each launch, and adds their times to a {@link StageTimer}'s array. */
    void timeLaunches(LoadedModule module, MemorySegment array) {
        kernels = List.of(new Laps(module, array));
    }

    @Override
    public List<LongUnaryOperator> kernels() {
        return kernels;
    }

    @Override
    public long untimedNanos() {
        return untimedNanos;
    }

    @Override
    public void reload(Signature.Parameter input) {
        buffers.reload(input);
    }

    private static long holdMicros(long queueingNanos) {
        return Math.min(queueingNanos * 3 / 2 + HOLD_MARGIN_NANOS, MAX_HOLD_NANOS) / 1000;
    }

    /** Each lap has the number of its slot in the array. */
    private final class Laps implements LongUnaryOperator {
        private final LoadedModule module;
        private final MemorySegment array;
        private long queueingNanos;

        Laps(LoadedModule module, MemorySegment array) {
            this.module = module;
            this.array = array;
        }

        @Override
        public long applyAsLong(long calls) {
            long start = System.nanoTime();
            long taken = 1;
            for (long call = 0; call < calls; call++) {
                context.run(this::queue);
                StageTimer.add(array, StageTimes.CALL_SLOT, 0);
                for (int lap = StageTimes.EMPTY_SLOT; lap < StageTimes.FIRST_SLOT + module.launchCount(); lap++) {
                    long nanos = Math.round(context.lapNanos(lap));
                    StageTimer.add(array, lap, nanos);
                    taken += nanos;
                }
            }
            untimedNanos += Math.max(0, System.nanoTime() - start - taken);
            return taken;
        }

        private void queue() {
            long start = System.nanoTime();
            context.pause(holdMicros(queueingNanos));
            resets.forEach(Runnable::run);
            context.markLap(StageTimes.CALL_SLOT);
            context.markLap(StageTimes.EMPTY_SLOT);
            for (int launch = 0; launch < module.launchCount(); launch++) {
                module.launch(launch, arguments);
                context.markLap(StageTimes.FIRST_SLOT + launch);
            }
            queueingNanos = System.nanoTime() - start;
        }
    }

    private final class Bursts implements LongUnaryOperator {
        private final LoadedModule module;
        private int length = 1;
        private long queueingNanos;

        Bursts(LoadedModule module) {
            this.module = module;
        }

        @Override
        public long applyAsLong(long calls) {
            long start = System.nanoTime();
            double nanos = 0;
            for (long call = 0; call < calls; call++) {
                nanos += burst();
            }
            long taken = Math.max(1, Math.round(nanos));
            untimedNanos += Math.max(0, System.nanoTime() - start - taken);
            return taken;
        }

        /** Returns the nanoseconds of one call. If the host is late in every try, it is the shortest of them. */
        private double burst() {
            double shortest = Double.POSITIVE_INFINITY;
            for (int tries = 0; tries < MAX_TRIES; tries++) {
                long holdMicros = holdMicros(queueingNanos);
                long start = System.nanoTime();
                context.run(() -> queue(holdMicros));
                double nanos = context.clockNanos();
                double each = nanos / length;
                if (queueingNanos - 1000 * holdMicros <= MAX_IDLE_SHARE * nanos) {
                    grow(nanos, System.nanoTime() - start);
                    return each;
                }
                shortest = Math.min(shortest, each);
            }
            return shortest;
        }

        private void grow(double deviceNanos, long hostNanos) {
            if (resets.isEmpty()
                    && deviceNanos < ENOUGH_NANOS
                    && 2 * length * module.launchCount() <= MAX_LAUNCHES
                    && hostNanos < MAX_BURST_NANOS) {
                length *= 2;
                queueingNanos *= 2;
            }
        }

        private void queue(long holdMicros) {
            // The hold may begin before the call that queues it returns.
            long start = System.nanoTime();
            context.pause(holdMicros);
            resets.forEach(Runnable::run);
            context.startClock();
            for (int call = 0; call < length; call++) {
                module.launch(arguments);
            }
            context.stopClock();
            queueingNanos = System.nanoTime() - start;
        }
    }
}
