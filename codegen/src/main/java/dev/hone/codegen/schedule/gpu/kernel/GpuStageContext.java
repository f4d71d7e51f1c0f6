package dev.hone.codegen.schedule.gpu.kernel;

import dev.hone.codegen.ir.Index;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What a stage's launches can reach.
 *
 * @param scalars those that the stage's indices read
 * @param indices their values, as the launch that is being written has read them
 */
public record GpuStageContext(
        PipelineBuilder pipeline,
        Span origin,
        boolean isSingleBlock,
        Function<Value, GlobalBuffer> sources,
        GlobalBuffer output,
        List<Index.Computed> scalars,
        Map<Index.Atom, Term> indices) {
    public GlobalBuffer buffer(Value source) {
        return sources.apply(source);
    }

    /** A context in which a value is read from the given buffer. */
    public GpuStageContext reading(Value value, GlobalBuffer buffer) {
        Function<Value, GlobalBuffer> more = source -> source.equals(value) ? buffer : buffer(source);
        return new GpuStageContext(pipeline, origin, isSingleBlock, more, output, scalars, indices);
    }

    /** A context whose output is the given buffer. */
    public GpuStageContext writing(GlobalBuffer buffer) {
        return new GpuStageContext(pipeline, origin, isSingleBlock, sources, buffer, scalars, indices);
    }

    /** A value that is no part of the graph, for {@link #reading}. */
    public static Value unnamed(TensorType type) {
        return unnamed(0, type);
    }

    /** One of several. */
    public static Value unnamed(int number, TensorType type) {
        return new Value(Integer.MIN_VALUE + number, type);
    }

    /** Global memory for the launches that the body adds. It is stored as its type says. */
    public void withTemporary(TensorType type, Consumer<GlobalBuffer> body) {
        GlobalBuffer temporary = pipeline.allocate(type, type.element());
        body.accept(temporary);
        pipeline.release(temporary);
    }

    /**
     * Adds a launch. The body gets the index of its block, which it must use in place of {@link Term.BlockIndex}, since a
     * block may do the work of several.
     */
    public void launch(Extent blocks, int threads, BiConsumer<KernelBuilder, Term> body) {
        BiConsumer<KernelBuilder, Term> indexed = (kernel, block) -> {
            scalars.forEach(scalar ->
                    indices.put(scalar, kernel.index(buffer(scalar.source()), Indices.of(0), scalar.extent())));
            body.accept(kernel, block);
        };
        if (!isSingleBlock) {
            pipeline.launch(origin, blocks, threads, indexed);
        } else if (threads == PipelineBuilder.SINGLE_BLOCK_THREADS) {
            pipeline.inSingleBlock(origin, blocks, indexed);
        } else {
            throw new IllegalArgumentException("a single-block stage cannot choose its threads");
        }
    }

    /** What one thread does for its group's item. A group with no item repeats the last, and so reaches every barrier. */
    public interface GroupBody {
        void emit(Formulas formulas, Term item, Term isReal);
    }

    /** Adds a launch in which each item has a group of neighbouring threads. The group's size divides the block's. */
    public void launchGroups(Extent items, int group, int threads, GroupBody body) {
        Extent blocks = items.ceilDiv(threads / group);
        Extent bound = blocks.times(threads / group);
        launch(blocks, threads, (kernel, block) -> {
            Term own = kernel.let(Indices.sum(
                    Indices.product(block, threads / group), Indices.quotient(Indices.THREAD, group, threads)));
            body.emit(
                    formulas(kernel),
                    kernel.let(Indices.clamped(own, items, bound)),
                    Indices.isBelow(own, items, bound));
        });
    }

    public Formulas formulas(KernelBuilder kernel) {
        return new Formulas(kernel, sources, indices);
    }
}
