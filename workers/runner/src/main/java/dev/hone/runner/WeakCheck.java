package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Signature;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Finds the ways in which the check of one output is weaker than usual. */
final class WeakCheck {
    private final Signature.Parameter output;
    private final Optional<Elements> before;
    private final long undecided;
    private final long notFinite;
    private boolean zeroPasses = true;
    private boolean unchangedPasses = true;

    /** @param before what an {@code inout} buffer holds before the call */
    WeakCheck(Signature.Parameter output, Tolerances tolerances, Optional<Elements> before) {
        this.output = output;
        this.before = before;
        undecided = tolerances.countUndecided();
        notFinite = tolerances.countNotFinite();
    }

    /** Takes in the allowed values of one part of the output. */
    void observe(AllowedValues allowed, Stripe part) {
        zeroPasses = zeroPasses && LongStream.range(part.from(), part.to()).allMatch(allowed::admitsZero);
        unchangedPasses = unchangedPasses
                && before.isPresent()
                && LongStream.range(part.from(), part.to()).allMatch(index -> allowed.admits(before.get(), index));
    }

    /** Once it has seen every part. */
    List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        long count = output.compared().count();
        if (undecided > 0) {
            warnings.add(
                    "rounding decides whether %d of the %d elements of %s are NaN, so those are not checked; clamp what may leave its domain, as in sqrt(max(x, 0))"
                            .formatted(undecided, count, output.name()));
        }
        if (notFinite > 0) {
            warnings.add(
                    "the reference is not finite in %d of the %d elements of %s, which weakens the check; set buffers.NAME.range to the kernel's domain"
                            .formatted(notFinite, count, output.name()));
        }
        if (zeroPasses) {
            warnings.add("an all-zero %s would pass the check; choose inputs with buffers.NAME.range or args"
                    .formatted(output.name()));
        }
        if (unchangedPasses) {
            warnings.add("an unchanged %s would pass the check; choose inputs with buffers.NAME.range or args"
                    .formatted(output.name()));
        }
        return warnings;
    }
}
