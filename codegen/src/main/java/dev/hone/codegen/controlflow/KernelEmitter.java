package dev.hone.codegen.controlflow;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.CpuCode;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Emits a whole kernel: the entry that {@link CpuCode} describes, and a body whose pointers do not overlap. */
public final class KernelEmitter {
    private final Graph graph;
    private final Precision precision;
    private final Lowering lowering;
    private final BiConsumer<Ir, Section> marks;
    private final List<Step.Print> prints;
    private long scratchBytes;
    private List<Diagnostic> checks = List.of();

    private KernelEmitter(Graph graph, Precision precision, Lowering lowering, BiConsumer<Ir, Section> marks) {
        this.graph = graph;
        this.precision = precision;
        this.lowering = lowering;
        this.marks = marks;
        prints = graph.body()
                .allSteps()
                .filter(Step.Print.class::isInstance)
                .map(Step.Print.class::cast)
                .toList();
    }

    /** The form of a graph that {@link #emit} takes. */
    public static Graph prepare(Graph graph) {
        return ResultCopies.add(WidenedParameters.widen(UnusedValues.remove(graph)));
    }

    public static EmittedKernel emit(Graph prepared, Precision precision, Lowering lowering) {
        return emit(prepared, precision, lowering, (_, _) -> {});
    }

    /** Calls {@code marks} after the code of each section. See {@link Backend#mark}. */
    public static EmittedKernel emit(
            Graph prepared, Precision precision, Lowering lowering, BiConsumer<Ir, Section> marks) {
        return new KernelEmitter(prepared, precision, lowering, marks).emit();
    }

    /** Emits some steps that print nothing into a kernel's body. The values in {@code outputs} go straight into those buffers. */
    public static void emit(KernelFrame frame, Lowering lowering, Block block, Map<Value, Buffer> outputs) {
        BlockEmitter.emit(
                new FrameBackend(frame, lowering, _ -> {}, (_, _) -> {}, Set.of()),
                new Graph(List.of(), block),
                outputs);
    }

    private EmittedKernel emit() {
        MlirModule module = new MlirModule(MlirModule.ENTRY);
        int count = graph.parameters().size()
                + graph.separateResults().size()
                + graph.sizes().size()
                + (prints.isEmpty() ? 0 : 1);
        String body = module.newSymbol("body");
        module.function(
                body, MlirModule.Linkage.INTERNAL_DISJOINT, Collections.nCopies(count + 1, Type.POINTER), this::body);
        module.function(
                MlirModule.ENTRY, MlirModule.Linkage.PUBLIC, List.of(Type.POINTER, Type.POINTER), (ir, arguments) -> {
                    Pointer table = new Pointer(ir, arguments.getFirst(), Type.POINTER);
                    List<Ssa> pointers = new ArrayList<>(table.loadEach(count));
                    pointers.add(arguments.getLast());
                    return ir.call(body, pointers, Type.I32).getFirst();
                });
        List<TensorType> printed =
                prints.stream().map(print -> print.value().type()).toList();
        return new EmittedKernel(module.code(scratchBytes), checks, printed);
    }

    private Ssa body(Ir ir, List<Ssa> pointers) {
        KernelFrame frame = new KernelFrame(ir, precision, pointers.getLast());
        Iterator<Ssa> next = pointers.iterator();
        for (Graph.Parameter parameter : graph.parameters()) {
            TensorType type = parameter.value().type();
            frame.place(parameter.value(), new Buffer(next.next(), type, type.element()));
        }
        Map<Value, Buffer> outputs = new HashMap<>();
        for (Value result : graph.separateResults()) {
            ElementType element = result.type().element();
            ElementType stored = precision == Precision.WIDE ? precision.held(element) : element;
            outputs.put(result, new Buffer(next.next(), result.type(), stored));
        }
        ir.sizes()
                .load(
                        graph.sizes(),
                        graph.sizes().stream().map(_ -> next.next()).toList());
        Ssa callback = next.next();
        Consumer<Step.Print> printer = print -> print(frame, print, callback);
        Set<Buffer> overwritten = graph.inPlace().stream()
                .map(parameter -> frame.buffer(parameter.value()))
                .collect(Collectors.toSet());
        BlockEmitter.emit(new FrameBackend(frame, lowering, printer, marks, overwritten), graph, outputs);
        scratchBytes = frame.scratchBytes();
        checks = frame.checks();
        return frame.status();
    }

    private void print(KernelFrame frame, Step.Print print, Ssa callback) {
        Ir ir = frame.ir();
        TensorType type = print.value().type();
        Buffer rounded = frame.allocate(type, type.element());
        lowering.copy(frame, frame.buffer(print.value()), rounded);
        List<Ssa> arguments = List.of(ir.constant(Type.I32, prints.indexOf(print)), rounded.address());
        ir.when(ir.compare("eq", frame.status(), 0), () -> ir.callIndirect(callback, arguments));
        frame.release(rounded);
    }
}
