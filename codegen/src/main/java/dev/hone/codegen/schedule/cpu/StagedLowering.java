package dev.hone.codegen.schedule.cpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.ParallelFor;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.CpuDevice;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** Emits each stage as a function of its own. Copies and checked divisions are {@link UnstagedLoops}. */
record StagedLowering(Fusion fusion, Map<Value, StageLoops> schedule, CpuDevice device, MathStyle math)
        implements Lowering {

    @Override
    public List<Value> reads(Step.Define step) {
        return fusion.reads(step);
    }

    @Override
    public boolean canOverwrite(Step.Define step, Value source) {
        return fusion.canOverwrite(step, source);
    }

    @Override
    public void copy(KernelFrame frame, Buffer from, Buffer to) {
        new UnstagedLoops(frame).copy(from, to);
    }

    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        StageLoops loops = schedule.get(step.result());
        if (loops == null) {
            new UnstagedLoops(frame).divide(step, output);
            return;
        }
        Ir ir = frame.ir();
        ir.module().useMasksOf(device);
        Stage stage = requireNonNull(fusion.stages().get(step.result()));
        // The target of an assignment is the output itself.
        List<Value> sources = stage.sources();
        Buffer workspace = frame.allocate(TensorType.of(ElementType.U8, loops.workspaceBytes()));
        List<Ssa> pointers = new ArrayList<>(List.of(output.address(), workspace.address()));
        sources.forEach(source -> pointers.add(frame.buffer(source).address()));

        pointers.addAll(ir.sizes().addresses());
        List<Type> parameters = new ArrayList<>(Collections.nCopies(pointers.size(), Type.POINTER));
        parameters.add(Type.I64);
        BiFunction<Ir, List<Ssa>, CpuStageContext> inside = (inner, arguments) -> {
            Map<Value, Buffer> buffers = new HashMap<>();
            for (Value source : sources) {
                // What is written through one pointer may be reached through no other.
                Buffer buffer = frame.buffer(source);
                buffers.put(source, buffer.at(arguments.get(buffer.equals(output) ? 0 : 2 + buffers.size())));
            }
            Map<Index.Atom, Ssa> indices = new HashMap<>();
            for (Index.Computed scalar : stage.dynamic(Index.Computed.class)) {
                // After a failed check the kernel runs on, within bounds.
                Ssa index = requireNonNull(buffers.get(scalar.source()))
                        .start(inner)
                        .load();
                indices.put(
                        scalar,
                        inner.apply(
                                "arith.minui",
                                index,
                                inner.evaluate(scalar.extent().minus(1))));
            }
            return new CpuStageContext(
                    inner,
                    new Arithmetic(inner, Precision.NATIVE, math),
                    buffers,
                    output.at(arguments.get(0)),
                    arguments.get(1),
                    indices);
        };
        String function = ir.module().step(parameters, (inner, arguments) -> {
            inner.sizes().load(ir.sizes().symbols(), arguments.subList(0, pointers.size()));
            loops.emitPart(inside.apply(inner, arguments), new WorkShare(inner, arguments.getLast(), loops.parts()));
        });
        ParallelFor.run(ir, function, pointers, loops.parts());
        loops.emitFinish(inside.apply(ir, pointers));
        frame.release(workspace);
    }
}
