package dev.hone.runner;

import dev.hone.model.Code;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.util.List;

/** How much memory the checks of a problem may use, in the runner and in temporary files. */
public final class CheckingMemory {
    /** A problem of up to this size keeps more copies than a larger one, which saves time. */
    public static final long SMALL_BYTES = 64L << 20;

    /** Beside an input of this size, the few accesses next to its guard page take no time to speak of. */
    private static final long MIN_SHARED_BYTES = 1 << 20;

    /** The wide reference's result, a disturbed one and their spread. */
    private static final int WIDE_BYTES_PER_OUTPUT = 2 * Double.BYTES + Integer.BYTES;

    private CheckingMemory() {}

    /**
     * The peak, less what a small problem may add.
     *
     * @param scratchBytes the most that one of the oracle's kernels needs
     */
    public static double estimate(Signature signature, long scratchBytes) {
        double inputs = bytes(signature.having(Role::isInput));
        double written = bytes(signature.having(Role::isWritten));
        double elements =
                signature.outputs().stream().mapToLong(TensorType::count).sum();
        // Both ends of the random inputs' allowed values, and the exact check's one, stay in files throughout.
        double files = 3 * written;
        double checking = 2 * inputs + written;
        double preparing = inputs + WIDE_BYTES_PER_OUTPUT * elements + (double) scratchBytes;
        return files + Math.max(checking, preparing);
    }

    static boolean isLarge(Signature signature) {
        return signature.bytes() > SMALL_BYTES;
    }

    /** Whether one copy of an input serves both the checks and the timing. Ending at a guard page must leave it aligned. */
    static boolean isTimedInPlace(Signature signature, Signature.Parameter input) {
        long bytes = input.type().bytes();
        return isLarge(signature)
                && input.role() == Role.IN
                && bytes >= MIN_SHARED_BYTES
                && bytes % Code.SCRATCH_ALIGNMENT == 0;
    }

    /** Trials alternate between two sets of inputs. One copy of a given input is its file. */
    static long keptInputBytes(List<InputRecipe> recipes) {
        return Math.max(
                SMALL_BYTES,
                recipes.stream()
                        .map(InputRecipe::input)
                        .mapToLong(input -> (input.isDrawn() ? 2 : 1)
                                * (input.parameter().type().bytes() + GuardedBuffer.PAGE))
                        .sum());
    }

    /** What runs of the oracle may add by running at once. */
    static long spareBytes(Signature signature) {
        return Math.max(SMALL_BYTES, bytes(signature.having(Role::isInput)) / 2);
    }

    private static long bytes(List<Signature.Parameter> parameters) {
        return parameters.stream().mapToLong(each -> each.type().bytes()).sum();
    }
}
