package dev.hone.codegen.simt;

import dev.hone.model.Extent;
import dev.hone.model.Signature;
import java.util.Collections;
import java.util.List;

/**
 * Launches that run one after another, each seeing all that the earlier ones wrote. The same one may be listed many
 * times. An argument's slot is the position of one of the signature's parameters or, counting on after those, of a
 * temporary.
 *
 * @param enabled for each entry of {@code launches}, 1 in the calls that make it and 0 in the others
 */
public record Pipeline(Signature signature, List<Launch> launches, List<Extent> enabled, List<Temporary> temporaries) {
    /** What precedes the temporaries in scratch memory, for the status. Their offsets are multiples of it. */
    public static final int HEADER_BYTES = 256;

    /**
     * Global memory that is uninitialised at first. Two may overlap only if no launch has both.
     *
     * @param offset from the end of the header. Each has room for the call with the largest sizes
     */
    public record Temporary(long offset, Extent bytes) {}

    /** In which every call makes every launch. */
    public Pipeline(Signature signature, List<Launch> launches, List<Temporary> temporaries) {
        this(signature, launches, Collections.nCopies(launches.size(), Extent.ONE), temporaries);
    }

    /** The end of the furthest temporary, from the end of the header. */
    public long temporaryBytes() {
        return temporaries.stream()
                .mapToLong(temporary -> temporary.offset + temporary.bytes.max())
                .max()
                .orElse(0);
    }
}
