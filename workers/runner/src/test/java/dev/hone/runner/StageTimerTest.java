package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Cache;
import dev.hone.model.StageTimes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class StageTimerTest {
    private static final long READING = 30;

    private final MemorySegment array = Arena.ofAuto().allocate(StageTimer.bytes(3), Long.BYTES);
    private int call;

    /** The first stage stalls in one call of seven, the second runs in a loop, and the third never does. */
    private long calls(long count) {
        long taken = 0;
        for (long done = 0; done < count; done++) {
            long first = ++call % 7 == 0 ? 900_000 : 100_000;
            StageTimer.add(array, StageTimes.CALL_SLOT, 123_456);
            StageTimer.add(array, StageTimes.EMPTY_SLOT, READING);
            StageTimer.add(array, StageTimes.FIRST_SLOT, first + READING);
            for (int run = 0; run < 50; run++) {
                StageTimer.add(array, StageTimes.FIRST_SLOT + 1, 10 + READING);
            }
            taken += first + 50 * 10 + 53 * READING;
        }
        return taken;
    }

    @Test
    void stallsAndTheClocksOwnCostAreLeftOut() {
        Repeater repeater = new Repeater() {
            @Override
            public List<LongUnaryOperator> kernels() {
                return List.of(StageTimerTest.this::calls);
            }

            @Override
            public long untimedNanos() {
                return 0;
            }
        };
        StageTimes times = StageTimer.run(repeater, array, new Request.Timers(3, Duration.ofMillis(20), Cache.WARM));
        assertThat(times.nanos()).containsExactly(100_000.0, 500.0, 0.0);
        assertThat(times.runs()).containsExactly(1.0, 50.0, 0.0);
    }
}
