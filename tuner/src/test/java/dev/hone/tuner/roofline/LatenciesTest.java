package dev.hone.tuner.roofline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.hone.model.Outcome;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class LatenciesTest {
    @Test
    void thePartWithinATimeIsTheHistogramsOwn() {
        Histogram picos = new Histogram(3);
        new Random(1).longs(200, 50_000, 60_000).forEach(picos::recordValue);
        ByteBuffer encoded = ByteBuffer.allocate(picos.getNeededByteBufferCapacity());
        int length = picos.encodeIntoCompressedByteBuffer(encoded);
        String text = Base64.getEncoder().encodeToString(Arrays.copyOf(encoded.array(), length));
        Latencies latencies = new Latencies(new Outcome.Measured(55, 55, 60, text, "", ""));

        for (long time = 49_000; time < 61_000; time += 7) {
            assertThat(latencies.partWithin((double) time / 1000))
                    .isCloseTo(picos.getPercentileAtOrBelowValue(time) / 100, within(1e-12));
        }
    }
}
