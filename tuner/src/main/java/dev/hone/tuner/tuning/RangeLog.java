package dev.hone.tuner.tuning;

import dev.hone.results.RangeSplit;
import dev.hone.results.SizeResult;
import java.util.List;

/** Where a {@link RangeSearch} keeps what it finds: the database, or a bundle's results file. */
public interface RangeLog {
    /** Those of earlier runs, the latest last. Some may be of other candidates, or lie outside the range. */
    List<SizeResult> results();

    void record(SizeResult result);

    /** Every part has passed its checks. */
    void recordSplit(RangeSplit split);

    /** Why the range can have no winner. */
    void recordObstacle(String reason);
}
