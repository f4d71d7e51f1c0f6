package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.source.Budget;
import dev.hone.frontend.source.Span;
import java.util.Optional;
import java.util.Set;

/**
 * What all the inlined calls of one function share.
 *
 * @param called gathers the names of the helpers that are called, where those are defined
 */
record LoweringContext(
        Optional<Geometry> geometry,
        Budget budget,
        SimtBuilder builder,
        DiagnosticSink report,
        Constants constants,
        MemoryAllocator allocator,
        BufferInference buffers,
        Set<Span> called) {
    /** Whether this only checks, with no geometry and no bindings. */
    boolean allowsUnknowns() {
        return geometry.isEmpty();
    }

    Scalars scalars() {
        return new Scalars(this);
    }

    ScalarCasts casts() {
        return new ScalarCasts(this);
    }

    Operators operators() {
        return new Operators(this);
    }

    Layouts layouts() {
        return new Layouts(this);
    }

    Tensors tensors() {
        return new Tensors(this);
    }

    Vectors vectors() {
        return new Vectors(this);
    }
}
