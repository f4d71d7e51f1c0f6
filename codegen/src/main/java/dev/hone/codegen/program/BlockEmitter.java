package dev.hone.codegen.program;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Emits one block, giving each value a buffer for as long as it is needed. Values never change, but one that is read
 * for the last time passes its buffer on to its update, so {@code t[i] = v} in a loop copies no more than {@code v}.
 */
final class BlockEmitter {
    private final Frame frame;
    private final Ir ir;
    private final Lowering lowering;
    private final Consumer<Step.Print> printer;
    private final Block block;
    private final Lifetimes lifetimes;

    /** The values whose buffers this block may overwrite. */
    private final Set<Value> owned;

    /** The buffers that this block must release. */
    private final Set<Buffer> allocated = new LinkedHashSet<>();

    private int position;

    BlockEmitter(Frame frame, Lowering lowering, Consumer<Step.Print> printer, Block block, Set<Value> handedDown) {
        this.frame = frame;
        this.lowering = lowering;
        this.printer = printer;
        this.block = block;
        ir = frame.ir();
        lifetimes = new Lifetimes(block, lowering);
        owned = new HashSet<>(handedDown);
    }

    /** Emits the steps. The values in {@code outputs} are computed straight into those buffers. */
    void emitInto(Map<Value, Buffer> outputs) {
        for (position = 0; position < block.steps().size(); position++) {
            Step step = block.steps().get(position);
            switch (step) {
                case Step.Define define -> define(define, outputs.get(define.result()));
                case Step.Branch branch -> branch(branch);
                case Step.Loop loop -> loop(loop);
                case Step.Print print -> printer.accept(print);
            }
            lifetimes.reads(step).forEach(this::releaseIfDead);
            step.results().forEach(this::releaseIfDead);
        }
    }

    private void define(Step.Define step, @Nullable Buffer output) {
        Value result = step.result();
        if (output != null) {
            lowering.compute(frame, step, output);
            frame.place(result, output);
        } else if (step.operation() instanceof Operation.Constant(List<Scalar> elements) && elements.size() > 1) {
            ElementType stored = frame.precision().held(result.type().element());
            String table = ir.module()
                    .table(
                            Type.stored(stored),
                            elements.stream().map(Arithmetic::number).toList());
            frame.place(result, new Buffer(ir.addressOf(table), result.type(), stored));
        } else {
            Buffer buffer = step.operation() instanceof Operation.Insert insert && isSpare(insert.target(), step)
                    ? takeOver(insert.target())
                    : allocate(result);
            lowering.compute(frame, step, buffer);
            own(result, buffer);
        }
    }

    private void branch(Step.Branch branch) {
        Ssa condition = frame.load(branch.condition());
        Set<Value> handedDown = new HashSet<>();
        List<Buffer> destinations = new ArrayList<>();
        for (int index = 0; index < branch.results().size(); index++) {
            Optional<Value> origin = Lifetimes.origins(branch, index).stream()
                    .filter(this::diesHere)
                    .findFirst();
            origin.ifPresent(handedDown::add);
            destinations.add(
                    origin.isPresent()
                            ? takeOver(origin.get())
                            : allocate(branch.results().get(index)));
        }
        ir.branch(
                condition,
                () -> nested(branch.whenTrue(), handedDown, destinations),
                () -> nested(branch.whenFalse(), handedDown, destinations));
        ownAll(branch.results(), destinations);
    }

    private void loop(Step.Loop loop) {
        Ssa start = frame.load(loop.start());
        Ssa end = frame.load(loop.end());
        List<Buffer> state = new ArrayList<>();
        for (int index = 0; index < loop.initial().size(); index++) {
            Value initial = loop.initial().get(index);
            if (isSpare(initial, loop)) {
                state.add(takeOver(initial));
            } else {
                state.add(allocate(initial));
                lowering.copy(frame, frame.buffer(initial), state.getLast());
            }
            frame.place(loop.carried().get(index), state.getLast());
        }
        Buffer counter = frame.allocate(loop.index().type());
        frame.place(loop.index(), counter);
        ir.loop(start, end, 1, index -> {
            counter.start(ir).store(index);
            nested(loop.body(), Set.copyOf(loop.carried()), state);
        });
        frame.release(counter);
        ownAll(loop.results(), state);
    }

    private void nested(Block inner, Set<Value> handedDown, List<Buffer> destinations) {
        BlockEmitter emitter = new BlockEmitter(frame, lowering, printer, inner, handedDown);
        emitter.emitInto(Map.of());
        emitter.yieldTo(destinations);
        emitter.allocated.forEach(frame::release);
    }

    /** Copies all results as if at once: one that lies in another's destination is set aside first. */
    private void yieldTo(List<Buffer> destinations) {
        List<Buffer> sources = new ArrayList<>();
        for (Value result : block.results()) {
            Buffer source = frame.buffer(result);
            if (destinations.contains(source) && destinations.indexOf(source) != sources.size()) {
                Buffer aside = allocate(result);
                lowering.copy(frame, source, aside);
                source = aside;
            }
            sources.add(source);
        }
        for (int index = 0; index < sources.size(); index++) {
            if (!sources.get(index).equals(destinations.get(index))) {
                lowering.copy(frame, sources.get(index), destinations.get(index));
            }
        }
    }

    private boolean diesHere(Value value) {
        return owned.contains(value) && !lifetimes.isNeededAfter(value, position);
    }

    /** Whether a step may overwrite a value: it has no later reader, and the step reads it in one role only. */
    private boolean isSpare(Value value, Step step) {
        return diesHere(value) && Collections.frequency(lifetimes.reads(step), value) == 1;
    }

    private Buffer takeOver(Value value) {
        owned.remove(value);
        return frame.buffer(value);
    }

    private Buffer allocate(Value value) {
        Buffer buffer = frame.allocate(value.type());
        allocated.add(buffer);
        return buffer;
    }

    private void own(Value value, Buffer buffer) {
        frame.place(value, buffer);
        owned.add(value);
    }

    private void ownAll(List<Value> values, List<Buffer> buffers) {
        for (int index = 0; index < values.size(); index++) {
            own(values.get(index), buffers.get(index));
        }
    }

    private void releaseIfDead(Value value) {
        if (diesHere(value)) {
            Buffer buffer = takeOver(value);
            if (allocated.remove(buffer)) {
                frame.release(buffer);
            }
        }
    }
}
