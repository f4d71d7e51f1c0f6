package dev.hone.tuner.roofline;

import com.google.common.base.Suppliers;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.zip.DataFormatException;
import org.HdrHistogram.Histogram;

/** The samples of one measurement. */
public final class Latencies {
    private static final double PICOS_PER_NANO = 1000;

    private final Histogram picos;

    /** How many samples are in or below each of the histogram's buckets that has any, by the bucket's lowest value. */
    private final Supplier<NavigableMap<Long, Long>> cumulative = Suppliers.memoize(this::accumulate);

    public Latencies(Outcome.Measured measured) {
        try {
            picos = Histogram.decodeFromCompressedByteBuffer(
                    ByteBuffer.wrap(Base64.getDecoder().decode(measured.histogram())), 0);
        } catch (DataFormatException | RuntimeException _) {
            throw HoneException.environment("a timing from " + measured.worker() + " has a damaged histogram");
        }
    }

    public long count() {
        return picos.getTotalCount();
    }

    /** The nanoseconds that a part of the samples, from 0 to 1, do not exceed. */
    public double quantile(double part) {
        return (double) picos.getValueAtPercentile(100 * part) / PICOS_PER_NANO;
    }

    /** The part of the samples that take no longer. */
    public double partWithin(double nanos) {
        Map.Entry<Long, Long> bucket = cumulative.get().floorEntry(Math.round(nanos * PICOS_PER_NANO));
        return bucket == null ? 0 : (double) bucket.getValue() / (double) count();
    }

    private NavigableMap<Long, Long> accumulate() {
        NavigableMap<Long, Long> counts = new TreeMap<>();
        picos.recordedValues()
                .forEach(bucket -> counts.put(
                        picos.lowestEquivalentValue(bucket.getValueIteratedTo()), bucket.getTotalCountToThisValue()));
        return counts;
    }
}
