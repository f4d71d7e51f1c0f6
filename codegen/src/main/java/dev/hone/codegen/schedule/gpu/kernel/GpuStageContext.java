package dev.hone.codegen.schedule.gpu.kernel;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.ir.Index;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.TensorType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** What a stage's launches can reach. */
public final class GpuStageContext {
    private final PipelineBuilder pipeline;
    private final Span origin;
    private final boolean singleBlock;
    private final Function<Value, GlobalBuffer> sources;
    private final GlobalBuffer output;
    private final List<IndexCheck> checks;

    /** The checked indices, as the launch that is being written has read them. */
    private final Map<Index.Atom, Term> indices = new HashMap<>();

    public GpuStageContext(
            PipelineBuilder pipeline,
            Span origin,
            boolean singleBlock,
            Function<Value, GlobalBuffer> sources,
            GlobalBuffer output,
            List<IndexCheck> checks) {
        this.pipeline = pipeline;
        this.origin = origin;
        this.singleBlock = singleBlock;
        this.sources = sources;
        this.output = output;
        this.checks = checks;
    }

    public GlobalBuffer buffer(Value source) {
        return sources.apply(source);
    }

    public GlobalBuffer output() {
        return output;
    }

    public boolean isSingleBlock() {
        return singleBlock;
    }

    /** A context in which a value is read from the given buffer. */
    public GpuStageContext reading(Value value, GlobalBuffer buffer) {
        return new GpuStageContext(
                pipeline,
                origin,
                singleBlock,
                source -> source.equals(value) ? buffer : buffer(source),
                output,
                checks);
    }

    /** A value that is no part of the graph, for {@link #reading}. */
    public static Value unnamed(TensorType type) {
        return new Value(Integer.MIN_VALUE, type);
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
    public void launch(long blocks, int threads, BiConsumer<KernelBuilder, Term> body) {
        // Every thread checks, so that all of them fail or none does.
        BiConsumer<KernelBuilder, Term> checked = (kernel, block) -> {
            checks.forEach(
                    check -> indices.put(Index.Computed.of(check), kernel.checked(check, buffer(check.index()))));
            body.accept(kernel, block);
        };
        if (!singleBlock) {
            pipeline.launch(origin, blocks, threads, checked);
        } else if (threads == PipelineBuilder.SINGLE_BLOCK_THREADS) {
            pipeline.inSingleBlock(origin, blocks, checked);
        } else {
            throw new IllegalArgumentException("a confined stage cannot choose its threads");
        }
    }

    public Formulas formulas(KernelBuilder kernel) {
        return new Formulas(kernel, sources, indices);
    }
}
