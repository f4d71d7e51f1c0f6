package dev.hone.codegen.controlflow;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Emits steps into the body of a CPU kernel.
 *
 * @param overwritten the buffers of the parameters that results are written over. The kernel runs on after a failed
 *     check, and must then leave these alone
 */
record FrameBackend(
        KernelFrame frame,
        Lowering lowering,
        Consumer<Step.Print> printer,
        BiConsumer<Ir, Section> marks,
        Set<Buffer> overwritten)
        implements Backend<Buffer> {
    @Override
    public List<Value> reads(Step.Define step) {
        return lowering.reads(step);
    }

    @Override
    public boolean canOverwrite(Step.Define step, Value source) {
        return lowering.canOverwrite(step, source);
    }

    @Override
    public void compute(Step.Define step, Buffer output) {
        if (overwritten.contains(output)) {
            // The lowering would check an index and write in one go. One that it does not read is known to be in range.
            IndexCheck.of(step).stream()
                    .filter(check -> reads(step).contains(check.index()))
                    .forEach(check -> frame.check(check.at(step.origin())));
        }
        write(output, () -> lowering.compute(frame, step, output));
    }

    private void write(Buffer buffer, Runnable body) {
        if (overwritten.contains(buffer)) {
            frame.ir().when(frame.ir().compare("eq", frame.status(), 0), body);
        } else {
            body.run();
        }
    }

    @Override
    public Optional<Buffer> table(Step.Define step) {
        if (!(step.operation() instanceof Operation.Constant(List<Scalar> elements)) || elements.size() == 1) {
            return lowering.existing(frame, step);
        }
        TensorType type = step.result().type();
        ElementType stored = frame.precision().held(type.element());
        String table = frame.ir()
                .module()
                .table(
                        Type.stored(stored),
                        elements.stream().map(Arithmetic::number).toList());
        return Optional.of(new Buffer(frame.ir().addressOf(table), type, stored));
    }

    @Override
    public void copy(Buffer from, Buffer to) {
        write(to, () -> lowering.copy(frame, from, to));
    }

    @Override
    public void check(Step.Check check) {
        frame.check(check);
    }

    @Override
    public void print(Step.Print print) {
        printer.accept(print);
    }

    @Override
    public void mark(Section section) {
        marks.accept(frame.ir(), section);
    }

    @Override
    public Arms enter(Step.Branch branch) {
        Ssa condition = frame.load(branch.condition());
        return (whenTrue, whenFalse) -> frame.ir().branch(condition, whenTrue, whenFalse);
    }

    @Override
    public Iterations<Buffer> enter(Step.Loop loop) {
        Ssa start = frame.load(loop.start());
        Ssa end = frame.load(loop.end());
        return (counter, body) -> frame.ir().loop(start, end, 1, index -> {
            counter.start(frame.ir()).store(index);
            body.run();
        });
    }

    @Override
    public Buffer buffer(Value value) {
        return frame.buffer(value);
    }

    @Override
    public void place(Value value, Buffer buffer) {
        frame.place(value, buffer);
    }

    @Override
    public Buffer allocate(Value value) {
        return frame.allocate(value.type());
    }

    @Override
    public void release(Buffer buffer) {
        frame.release(buffer);
    }
}
