package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static java.util.Objects.requireNonNull;

import dev.hone.codegen.controlflow.Backend;
import dev.hone.codegen.controlflow.BlockEmitter;
import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.controlflow.Signatures;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.codegen.schedule.gpu.kernel.PipelineBuilder;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Emits a graph's steps as launches. */
final class GpuBackend implements Backend<GlobalBuffer> {
    private record Mark(Section section, int launchesBegun) {}

    private final Fusion fusion;
    private final GpuOptions options;
    private final Placement placement;
    private final Map<Value, StageKernels> schedule;
    private final PipelineBuilder pipeline;
    private final List<Mark> marks = new ArrayList<>();
    private final Map<Value, GlobalBuffer> buffers = new HashMap<>();
    /** Whether a single-block branch or loop is being emitted. */
    private boolean inside;

    private GpuBackend(Fusion fusion, Placement placement, Map<Value, StageKernels> schedule, GpuOptions options) {
        this.fusion = fusion;
        this.options = options;
        this.placement = placement;
        this.schedule = schedule;
        pipeline = new PipelineBuilder(
                options.gpu(), Signatures.of(fusion.graph()), fusion.graph().sizes());
    }

    /** @param marks gets each section that has code of its own, and how many launches are begun by its end */
    static Pipeline lower(
            Fusion fusion,
            Placement placement,
            Map<Value, StageKernels> schedule,
            GpuOptions options,
            ObjIntConsumer<Section> marks) {
        GpuBackend backend = new GpuBackend(fusion, placement, schedule, options);
        int slot = 0;
        for (Graph.Parameter parameter : fusion.graph().parameters()) {
            backend.place(parameter.value(), backend.pipeline.parameter(slot++));
        }
        Map<Value, GlobalBuffer> outputs = new HashMap<>();
        for (Value result : fusion.graph().separateResults()) {
            outputs.put(result, backend.pipeline.parameter(slot++));
        }
        BlockEmitter.emit(backend, fusion.graph(), outputs);
        backend.marks.forEach(mark -> marks.accept(mark.section, mark.launchesBegun));
        return backend.pipeline.finish();
    }

    /** Reads the knobs of the launches that are no stages: {@link UnstagedSteps}, and the copies of a loop's state, an assignment's target or a result. */
    static void chooseForOtherSteps(Fusion fusion, Placement placement, GpuOptions options) {
        for (Graph.Parameter parameter : fusion.graph().inPlace()) {
            Extent count = parameter.value().type().elements();
            if (count.max() > Placement.TINY) {
                options.threads();
                ElementwiseKernel.accesses(count, options);
            }
        }
        for (Step step : fusion.graph().body().allSteps().toList()) {
            if (step instanceof Step.Print print) {
                throw refusal(print);
            }
            Operation operation = step instanceof Step.Define define ? define.operation() : null;
            boolean copies = operation == null || operation instanceof Operation.Insert;
            for (Value result : step.results()) {
                Extent count = result.type().elements();
                if (copies
                        ? count.max() > Placement.TINY
                        : !fusion.stages().containsKey(result) && !placement.isSingleBlock(step)) {
                    options.threads();
                    if (!(operation instanceof Operation.Constant)) {
                        ElementwiseKernel.accesses(count, options);
                    }
                }
            }
        }
    }

    @Override
    public List<Value> reads(Step.Define step) {
        return fusion.reads(step);
    }

    @Override
    public boolean canOverwrite(Step.Define step, Value source) {
        return fusion.canOverwrite(step, source);
    }

    @Override
    public void compute(Step.Define step, GlobalBuffer output) {
        boolean singleBlock = placement.isSingleBlock(step);
        Stage stage = fusion.stages().get(step.result());
        GpuStageContext context = context(
                step.origin(), singleBlock, output, stage == null ? List.of() : stage.dynamic(Index.Computed.class));
        StageKernels kernels = schedule.get(step.result());
        if (kernels == null) {
            new UnstagedSteps(context, singleBlock ? options.forSingleBlock() : options).emit(step);
        } else {
            kernels.emit(context);
        }
    }

    @Override
    public Optional<GlobalBuffer> table(Step.Define step) {
        Value result = step.result();
        if (step.operation() instanceof Operation.ExtentValue(Extent extent)
                && result.type().isScalar()) {
            return Optional.of(known(result, Term.of(extent)));
        }
        return step.operation() instanceof Operation.Constant(List<Scalar> elements)
                        && result.type().isScalar()
                ? Optional.of(known(result, Functions.constant(result.type().element(), elements.getFirst())))
                : Optional.empty();
    }

    private GpuStageContext context(
            Span origin, boolean singleBlock, GlobalBuffer output, List<Index.Computed> scalars) {
        return new GpuStageContext(pipeline, origin, singleBlock, this::buffer, output, scalars, new HashMap<>());
    }

    private static GlobalBuffer known(Value scalar, Term value) {
        return new GlobalBuffer(new GlobalBuffer.Known(value), scalar.type(), value.type());
    }

    @Override
    public void copy(GlobalBuffer from, GlobalBuffer to) {
        boolean singleBlock = inside || from.type().elements().max() <= Placement.TINY;
        GpuStageContext context = context(Span.NOWHERE, singleBlock, to, List.of());
        new UnstagedSteps(context, singleBlock ? options.forSingleBlock() : options).copy(from);
    }

    @Override
    public void check(Step.Check check) {
        Term isPossible = check.last().min() >= 0
                ? KernelBuilder.TRUE
                : Term.of(check.last()).apply(ScalarOp.GREATER_EQUAL, 0);
        UnaryOperator<Term> inRange = index -> KernelBuilder.both(
                isPossible, index.to(ElementType.I64).to(ElementType.U64).apply(ScalarOp.LESS_EQUAL, check.last()));
        new ElementCheck(buffer(check.integers()), inRange, check.origin(), check.fault())
                .emit(pipeline, placement.isSingleBlock(check));
    }

    @Override
    public void print(Step.Print print) {
        throw refusal(print);
    }

    @Override
    public void mark(Section section) {
        boolean hasCode = section instanceof Section.Control(Step step)
                ? placement.isSingleBlock(step)
                : !(section instanceof Section.Boundary);
        if (hasCode) {
            marks.add(new Mark(section, pipeline.launchesBegun()));
        }
    }

    private static CompileException refusal(Step.Print print) {
        return new CompileException(Diagnostic.error(
                print.origin(),
                "`print` cannot run on a GPU",
                "return the value, or run the function with `--target cpu`"));
    }

    @Override
    public Arms enter(Step.Branch branch) {
        if (placement.isSingleBlock(branch)) {
            Term condition = readTogether(branch.condition()).getFirst();
            return (whenTrue, whenFalse) -> inSingleBlock(kernel -> kernel.branch(condition, whenTrue, whenFalse));
        }
        // An arm may overwrite the condition's own buffer.
        GlobalBuffer flag = allocate(branch.condition());
        copy(buffer(branch.condition()), flag);
        return (whenTrue, whenFalse) -> {
            pipeline.guarded(flag, true, whenTrue);
            pipeline.guarded(flag, false, whenFalse);
            release(flag);
        };
    }

    @Override
    public Iterations<GlobalBuffer> enter(Step.Loop loop) {
        if (placement.isSingleBlock(loop)) {
            return (counter, body) -> inSingleBlock(kernel -> {
                List<Term> bounds = readTogether(loop.start(), loop.end());
                kernel.loop(bounds.getFirst(), bounds.getLast(), 1, index -> {
                    set(counter, _ -> index);
                    body.run();
                });
            });
        }
        Placement.Range range = placement.range(loop).orElseThrow();
        if (!placement.isUnrolled(loop)) {
            return (counter, body) -> repeat(range, counter, body);
        }
        return (_, body) -> {
            for (long done = 0; done < range.count().max(); done++) {
                place(loop.index(), known(loop.index(), Indices.of(range.start().plus(done))));
                int before = marks.size();
                pipeline.inIteration(done, range.count(), body);
                if (done >= range.count().typical()) {
                    // A profile is of a typical call.
                    marks.subList(before, marks.size()).clear();
                }
            }
        };
    }

    /** The counter lies in memory, so that all iterations have the same launches. */
    private void repeat(Placement.Range range, GlobalBuffer counter, Runnable body) {
        set(counter, _ -> Indices.of(range.start()));
        int before = marks.size();
        int launches = pipeline.repeat(range.count(), () -> {
            body.run();
            set(counter, kernel -> kernel.readScalar(counter).plus(1));
        });
        List<Mark> once = List.copyOf(marks.subList(before, marks.size()));
        marks.subList(before, marks.size()).clear();
        for (int done = 0; done < range.count().typical(); done++) {
            for (Mark mark : once) {
                marks.add(new Mark(mark.section, mark.launchesBegun + done * launches));
            }
        }
    }

    private void set(GlobalBuffer scalar, Function<KernelBuilder, Term> value) {
        pipeline.inSingleBlock(
                Span.NOWHERE,
                kernel -> kernel.when(
                        THREAD.apply(EQUAL, 0),
                        () -> kernel.store(kernel.address(scalar, Indices.of(0)), List.of(value.apply(kernel)))));
    }

    /** Every thread has the scalars before any goes on to change them. */
    private List<Term> readTogether(Value... scalars) {
        List<Term> values = new ArrayList<>();
        pipeline.inSingleBlock(
                Span.NOWHERE,
                kernel -> Stream.of(scalars).forEach(scalar -> values.add(kernel.readScalar(buffer(scalar)))));
        return values;
    }

    private void inSingleBlock(Consumer<KernelBuilder> control) {
        boolean outer = inside;
        inside = true;
        control.accept(pipeline.singleBlockLaunch());
        inside = outer;
    }

    @Override
    public GlobalBuffer buffer(Value value) {
        return requireNonNull(buffers.get(value), () -> value + " is not in memory");
    }

    @Override
    public void place(Value value, GlobalBuffer buffer) {
        buffers.put(value, buffer);
    }

    @Override
    public GlobalBuffer allocate(Value value) {
        return pipeline.allocate(value.type(), options.storage().temporary(value));
    }

    @Override
    public void release(GlobalBuffer buffer) {
        pipeline.release(buffer);
    }
}
