package dev.hone.model;

import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/**
 * A strided tensor of 16-bit elements, from which NVIDIA's Tensor Memory Accelerator (TMA) copies panels. The driver
 * encodes it for each launch, since it holds an address.
 *
 * <p>A panel is {@link #PANEL} lines of as many elements, from the first two axes. In shared memory it starts at a
 * multiple of {@link #PANEL_ALIGNMENT}, and the 16-byte chunk c of line l lies at chunk {@code c ^ (l % 8)}.
 *
 * @param slot the position of the argument that it lies in
 * @param offset in bytes, from that argument. Like each stride, it is a multiple of {@link Gpu#ALIGNMENT}
 * @param sizes of 2 to {@link #MAX_RANK} axes, with the contiguous one first
 * @param strides in bytes, of the axes after the first
 */
public record TensorMap(int slot, Extent offset, List<Extent> sizes, List<Extent> strides) implements Serializable {
    public static final int MAX_RANK = 5;
    public static final int PANEL = 64;
    public static final int LINE_BYTES = PANEL * Short.BYTES;
    public static final int PANEL_BYTES = PANEL * LINE_BYTES;
    public static final int PANEL_ALIGNMENT = 8 * LINE_BYTES;

    /** The size of an encoded one, and the alignment that the host gives it. */
    public static final int BYTES = 128;

    public static final int ALIGNMENT = 128;

    /** What {@code cuTensorMapEncodeTiled} calls an unsigned integer of 16 bits. */
    public static final int DATA_TYPE = 1;

    /** Along each axis, the elements that one copy takes, and the steps between them. */
    public static final List<Integer> BOX = List.of(PANEL, PANEL, 1, 1, 1);

    public static final List<Integer> STEPS = Collections.nCopies(MAX_RANK, 1);

    /** That function's last arguments: no interleaving, a swizzle of 128 bytes, fetches of 128 into L2, and zeros outside. */
    public static final List<Integer> MODES = List.of(0, 3, 2, 0);

    /** All that must be evaluated for a call. */
    public Stream<Extent> extents() {
        return Stream.of(List.of(offset), sizes, strides).flatMap(List::stream);
    }
}
