package dev.hone.codegen.schedule.gpu.kernel;

import dev.hone.codegen.ir.StridedLayout;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.stream.Stream;

/**
 * A tensor that launches can reach, row-major. Its elements may be {@code stored} wider than its type.
 *
 * @param shifts how far past its place it starts
 */
public record GlobalBuffer(Place place, TensorType type, ElementType stored, List<Shift> shifts) {
    sealed interface Place {}

    /** One of the signature's parameters. */
    record Argument(int slot, Signature.Parameter parameter) implements Place {}

    record Temporary(Pipeline.Temporary range) implements Place {}

    /** A scalar that needs no memory. */
    public record Known(Term value) implements Place {}

    /** By {@code stride} elements times a scalar that is read at run time. The call fails unless that is in [0, last]. */
    public record Shift(GlobalBuffer index, long last, long stride, String fault) {}

    public GlobalBuffer(Place place, TensorType type, ElementType stored) {
        this(place, type, stored, List.of());
    }

    public GlobalBuffer shifted(Shift shift) {
        return new GlobalBuffer(
                place,
                type,
                stored,
                Stream.concat(shifts.stream(), Stream.of(shift)).toList());
    }

    /**
     * The most elements that one aligned access can take along a loop, from a counter that is a multiple of that many.
     * It is 1 unless the layout is contiguous there.
     */
    public int vectorLength(StridedLayout layout, int loop) {
        if (layout.strides().get(loop) != 1) {
            return 1;
        }
        long distances = Gpu.ALIGNMENT / stored.bytes() | layout.offset();
        for (int other = 0; other < layout.strides().size(); other++) {
            distances |= other == loop ? 0 : layout.strides().get(other);
        }
        for (long stride : layout.bandStrides()) {
            distances |= stride;
        }
        for (Shift shift : shifts) {
            distances |= shift.stride;
        }
        return (int) Long.lowestOneBit(distances);
    }
}
