package dev.hone.codegen.schedule.gpu.kernel;

import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;

/**
 * Neighbouring points along one loop, which one thread handles together.
 *
 * @param counters of the first point. That of {@code loop} is a multiple of {@code lanes}
 * @param lanes a power of two
 */
public record Chunk(List<Term> counters, int loop, int lanes) {
    public static Chunk point(List<Term> counters) {
        return new Chunk(counters, counters.size() - 1, 1);
    }

    /** Those of one of its points. */
    public List<Term> counters(int lane) {
        List<Term> moved = new ArrayList<>(counters);
        moved.set(loop, Indices.sum(counters.get(loop), Indices.of(lane)));
        return moved;
    }

    /** The {@code index}-th chunk along the last of some loops, in row-major order. Only whole chunks count. */
    public static Chunk at(KernelBuilder kernel, Term index, List<Extent> extents, int lanes) {
        List<Extent> chunks = new ArrayList<>(extents);
        chunks.add(chunks.removeLast().floorDiv(lanes));
        List<Term> counters = Indices.unflatten(kernel, index, chunks);
        counters.add(kernel.let(Indices.product(counters.removeLast(), lanes)));
        return new Chunk(counters, extents.size() - 1, lanes);
    }
}
