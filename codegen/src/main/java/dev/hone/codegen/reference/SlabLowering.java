package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.reference.Slabs.Cut;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Emits what a {@link SlabPlanner} has laid out. Another lowering computes each step, whole or on a slab. */
record SlabLowering(SlabPlanner.Layout layout, LinalgLowering steps) implements Lowering {
    @Override
    public List<Value> reads(Step.Define step) {
        Slabs slabs = layout.groups().get(step.result());
        return slabs == null ? steps.reads(step) : SlabPlanner.reads(slabs);
    }

    @Override
    public Optional<Buffer> existing(KernelFrame frame, Step.Define step) {
        if (!layout.parts().contains(step.result())) {
            return Optional.empty();
        }
        Buffer whole = frame.buffer(step.operands().getFirst());
        Pointer start = whole.start(frame.ir());
        int axis = step.operation() instanceof Operation.Slice slice ? slice.axis() : 0;
        for (IndexCheck check : IndexCheck.of(step)) {
            Ssa index = frame.checked(frame.load(check.index()), check, step.origin());
            start = start.plus(frame.ir().multiply(index, whole.type().stride(axis++)));
        }
        return Optional.of(new Buffer(start.address(), step.result().type(), whole.stored()));
    }

    @Override
    public void copy(KernelFrame frame, Buffer from, Buffer to) {
        steps.copy(frame, from, to);
    }

    /** All slabs have one size, so the last may overlap its neighbour. */
    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        Slabs slabs = layout.groups().get(step.result());
        if (slabs == null) {
            steps.compute(frame, step, output);
            return;
        }
        Ir ir = frame.ir();
        ir.loop(
                slabs.units(),
                slabs.length(),
                unit -> new Slab(
                                frame,
                                slabs,
                                FusedLoop.of(slabs.steps()),
                                ir.apply("arith.minui", unit, slabs.units() - slabs.length()),
                                steps)
                        .emit(output));
    }

    /** The slab that starts at some unit. */
    private record Slab(KernelFrame frame, Slabs slabs, Map<Value, FusedLoop> loops, Ssa first, LinalgLowering steps)
            implements Lowering {
        void emit(Buffer output) {
            List<Buffer> copies = new ArrayList<>();
            for (Cut input : slabs.inputs()) {
                if (!input.isWhole()) {
                    Buffer whole = frame.buffer(input.value());
                    Buffer slab = memory(input, whole, copies);
                    if (input.runs() > 1) {
                        move(slab.type(), shifted(input, whole), slab);
                    }
                    frame.place(slabs.slab(input), slab);
                }
            }
            Value result = slabs.slab(slabs.result());
            Buffer slab = memory(slabs.result(), output, copies);
            KernelEmitter.emit(frame, this, stored(result), Map.of(result, slab));
            if (slabs.result().runs() > 1) {
                move(slab.type(), slab, shifted(slabs.result(), output));
            }
            copies.forEach(frame::release);
        }

        /** The steps whose results some loop reads from memory. */
        private Block stored(Value result) {
            Set<Value> needed = new HashSet<>(Set.of(result));
            return new Block(List.copyOf(slabs.steps()), List.of(result)).retainingBackward(step -> {
                boolean stored = needed.containsAll(step.results());
                if (stored) {
                    needed.addAll(reads((Step.Define) step));
                }
                return stored;
            });
        }

        /** A slab of one run stays where it is. */
        private Buffer memory(Cut cut, Buffer whole, List<Buffer> copies) {
            TensorType type = slabs.slab(cut).type();
            if (cut.runs() == 1) {
                return new Buffer(shifted(cut, whole).address(), type, whole.stored());
            }
            copies.add(frame.allocate(type));
            return copies.getLast();
        }

        /** It starts at the slab, and has the strides of the whole. */
        private Buffer shifted(Cut cut, Buffer whole) {
            Ir ir = frame.ir();
            long unit = cut.size() / slabs.units() * cut.value().type().stride(cut.axis());
            return new Buffer(
                    whole.start(ir).plus(ir.multiply(first, unit)).address(),
                    cut.value().type(),
                    whole.stored());
        }

        private void move(TensorType slab, Buffer from, Buffer to) {
            frame.outline(List.of(), List.of(from, to), (inner, buffers) -> {
                GenericLoops generic = new GenericLoops(inner.ir(), inner.precision());
                generic.copy(slab.shape(), generic.whole(buffers.getFirst()), generic.whole(buffers.getLast()));
            });
        }

        @Override
        public List<Value> reads(Step.Define step) {
            FusedLoop loop = loops.get(step.result());
            return loop == null ? steps.reads(step) : loop.reads();
        }

        @Override
        public void compute(KernelFrame inner, Step.Define step, Buffer output) {
            FusedLoop loop = loops.get(step.result());
            if (loop == null) {
                steps.computeSlab(inner, step, output, first);
            } else {
                steps.computeSlab(inner, loop, output, first);
            }
        }

        @Override
        public void copy(KernelFrame inner, Buffer from, Buffer to) {
            steps.copy(inner, from, to);
        }
    }
}
