package dev.hone.codegen.schedule.gpu.kernel;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.controlflow.ScratchAllocator;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Collects launches and their temporaries. Steps that run in a single block, one after another, share a launch. */
public final class PipelineBuilder {
    public static final int SINGLE_BLOCK_THREADS = 256;

    /** HIP counts a grid's threads in 32 bits. Past this, each block does the work of several. */
    private static final long MAX_BLOCKS = 1 << 21;

    private record Guard(GlobalBuffer flag, boolean expected) {}

    private final Gpu gpu;
    private final Signature signature;
    private final Map<Extent.Symbol, Launch.Argument> sizes = new LinkedHashMap<>();
    private final List<Launch> launches = new ArrayList<>();
    private final List<Extent> enabled = new ArrayList<>();
    private final Map<Pipeline.Temporary, Integer> slots = new LinkedHashMap<>();
    private final ScratchAllocator scratch = new ScratchAllocator(Pipeline.HEADER_BYTES);
    private final List<Guard> guards = new ArrayList<>();
    private final List<Consumer<KernelBuilder>> pending = new ArrayList<>();
    private @Nullable KernelBuilder open;

    /** @param symbols the ranged sizes, which are the signature's last parameters */
    public PipelineBuilder(Gpu gpu, Signature signature, List<Extent.Symbol> symbols) {
        this.gpu = gpu;
        this.signature = signature;
        int first = signature.parameters().size() - symbols.size();
        symbols.forEach(symbol ->
                sizes.put(symbol, argument(parameter(first + sizes.size()).place())));
    }

    public Gpu gpu() {
        return gpu;
    }

    public GlobalBuffer parameter(int slot) {
        Signature.Parameter parameter = signature.parameters().get(slot);
        return new GlobalBuffer(
                new GlobalBuffer.Argument(slot, parameter),
                parameter.type(),
                parameter.type().element());
    }

    public GlobalBuffer allocate(TensorType type, ElementType stored) {
        Extent bytes = type.elements().times(stored.bytes());
        return new GlobalBuffer(
                new GlobalBuffer.Temporary(new Pipeline.Temporary(scratch.allocate(bytes.max()), bytes)), type, stored);
    }

    public void release(GlobalBuffer buffer) {
        scratch.release(((GlobalBuffer.Temporary) buffer.place()).range().offset());
    }

    /** The body gets the index of its block. */
    public void launch(Span origin, Extent blocks, int threads, BiConsumer<KernelBuilder, Term> body) {
        if (open != null) {
            close();
        }
        KernelBuilder kernel = begin(false);
        Term block = new Term.BlockIndex(0);
        if (blocks.max() <= MAX_BLOCKS) {
            kernel.section(origin, () -> body.accept(kernel, blocks.max() <= 1 ? Indices.of(0) : block));
        } else {
            kernel.loop(block, Indices.of(blocks), MAX_BLOCKS, each -> repeated(kernel, origin, each, body));
        }
        add(kernel, blocks.atMost(Extent.of(MAX_BLOCKS)), threads);
    }

    /** Has one block of {@link #SINGLE_BLOCK_THREADS} do the work of some blocks in turn. */
    public void inSingleBlock(Span origin, Extent blocks, BiConsumer<KernelBuilder, Term> body) {
        KernelBuilder kernel = singleBlockLaunch();
        kernel.loop(blocks, block -> repeated(kernel, origin, block, body));
        kernel.barrier();
    }

    /** For the work of one block. */
    public void inSingleBlock(Span origin, Consumer<KernelBuilder> body) {
        inSingleBlock(origin, Extent.ONE, (kernel, _) -> body.accept(kernel));
    }

    private static void repeated(KernelBuilder kernel, Span origin, Term block, BiConsumer<KernelBuilder, Term> body) {
        if (kernel.section(origin, () -> body.accept(kernel, block))) {
            kernel.barrier();
        }
    }

    /** Has every thread of the current or the next launch run a body that reads only scalar parameters. */
    public void inAnyLaunch(Span origin, Consumer<KernelBuilder> body) {
        pending.add(kernel -> kernel.section(origin, () -> body.accept(kernel)));
        if (open != null) {
            pending.removeLast().accept(open);
        }
    }

    private KernelBuilder begin(boolean manySteps) {
        KernelBuilder kernel = new KernelBuilder(gpu, new LaunchParameters(this, manySteps));
        pending.forEach(body -> body.accept(kernel));
        pending.clear();
        return kernel;
    }

    /** The launch that single-block steps join. */
    public KernelBuilder singleBlockLaunch() {
        if (open == null) {
            open = begin(true);
        }
        return open;
    }

    /** The body's launches do nothing unless a scalar bool, which none of them changes, is as expected. */
    public void guarded(GlobalBuffer flag, boolean expected, Runnable body) {
        close();
        guards.add(new Guard(flag, expected));
        body.run();
        close();
        guards.removeLast();
    }

    /** With the one that single-block steps may still join. */
    public int launchesBegun() {
        return launches.size() + (open == null ? 0 : 1);
    }

    /** Lists the body's launches for each iteration of a loop, and returns how many it has. They are compiled once. */
    public int repeat(Extent times, Runnable body) {
        close();
        int first = launches.size();
        body.run();
        close();
        List<Launch> once = List.copyOf(launches.subList(first, launches.size()));
        List<Extent> onceEnabled = List.copyOf(enabled.subList(first, enabled.size()));
        launches.subList(first, launches.size()).clear();
        enabled.subList(first, enabled.size()).clear();
        for (long done = 0; done < times.max(); done++) {
            inIteration(done, times, () -> {
                launches.addAll(once);
                enabled.addAll(onceEnabled);
            });
        }
        return once.size();
    }

    /** The body's launches are those of one iteration of a loop. A call in which the loop is shorter skips them. */
    public void inIteration(long done, Extent times, Runnable body) {
        if (done < times.min()) {
            body.run();
            return;
        }
        close();
        int first = launches.size();
        body.run();
        close();
        Extent reached = times.plus(times.max() - done - 1).floorDiv(times.max());
        enabled.subList(first, enabled.size()).replaceAll(reached::times);
    }

    public Pipeline finish() {
        close();
        return new Pipeline(signature, List.copyOf(launches), List.copyOf(enabled), List.copyOf(slots.keySet()));
    }

    Pipeline.Temporary allScratch() {
        return new Pipeline.Temporary(0, Extent.of(scratch.size()));
    }

    Map<Extent.Symbol, Launch.Argument> sizes() {
        return sizes;
    }

    Launch.Argument argument(GlobalBuffer.Place place) {
        return switch (place) {
            case GlobalBuffer.Argument(int slot, Signature.Parameter parameter) ->
                Launch.Argument.of(slot, parameter.type());
            case GlobalBuffer.Temporary(Pipeline.Temporary range) -> {
                slots.putIfAbsent(range, signature.parameters().size() + slots.size());
                yield new Launch.Argument(requireNonNull(slots.get(range)), range.bytes());
            }
            case GlobalBuffer.Known _ -> throw new IllegalArgumentException("a known value is no argument");
        };
    }

    private void close() {
        if (open != null || !pending.isEmpty()) {
            add(singleBlockLaunch(), Extent.ONE, SINGLE_BLOCK_THREADS);
            open = null;
        }
    }

    private void add(KernelBuilder kernel, Extent blocks, int threads) {
        for (Guard guard : guards.reversed()) {
            kernel.guard(() -> guard.expected
                    ? kernel.readScalar(guard.flag)
                    : kernel.readScalar(guard.flag).not());
        }
        launches.add(kernel.finish(blocks, threads));
        enabled.add(Extent.ONE);
    }
}
