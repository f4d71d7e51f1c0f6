package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.model.ElementType.BOOL;

import dev.hone.codegen.controlflow.FaultMessages;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.StridedLayout;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.model.Gpu;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The steps that are no stages: those that check something at run time, and those that piece a tensor together. */
record Movements(GpuStageContext frame, GpuOptions target) {
    void emit(Step.Define step) {
        TensorType type = step.result().type();
        GlobalBuffer output = frame.output();
        switch (step.operation()) {
            case Operation.Constant(List<Scalar> elements) -> table(elements);
            case Operation.Apply(ScalarOp function, List<Value> operands) -> {
                if (frame.isConfined()) {
                    checkDivisors(frame.buffer(operands.getLast()));
                }
                StridedLayout flat = new StridedLayout(0, List.of(1L));
                List<Formula.Term> terms = new ArrayList<>();
                operands.forEach(operand -> terms.add(new Formula.Load(operand, flat)));
                terms.add(new Formula.Apply(
                        type.element(),
                        function,
                        IntStream.range(0, operands.size()).boxed().toList()));
                ElementwiseKernel.choose(new LoopNest(List.of(type.count()), new Formula(terms), flat), target)
                        .emit(frame);
            }
            case Operation.Concat(Value first, Value second, int axis) -> {
                List<Long> strides = StridedLayout.rowMajor(type).strides();
                long seam = first.type().size(axis) * type.stride(axis);
                copy(
                        first.type().shape(),
                        frame.buffer(first),
                        StridedLayout.rowMajor(first.type()),
                        output,
                        new StridedLayout(0, strides));
                copy(
                        second.type().shape(),
                        frame.buffer(second),
                        StridedLayout.rowMajor(second.type()),
                        output,
                        new StridedLayout(seam, strides));
            }
            case Operation.Slice(Value source, int axis, Value start) -> {
                long size = source.type().size(axis);
                GlobalBuffer.Shift shift = new GlobalBuffer.Shift(
                        frame.buffer(start),
                        size - type.size(axis),
                        source.type().stride(axis),
                        FaultMessages.slice(axis, size));
                copy(
                        type.shape(),
                        frame.buffer(source).shifted(shift),
                        StridedLayout.rowMajor(source.type()),
                        output,
                        StridedLayout.rowMajor(type));
            }
            case Operation.Extract(Value source, List<Value> indices) ->
                copy(type.count(), at(frame.buffer(source), indices), output);
            case Operation.Insert(Value whole, List<Value> indices, Value part) -> {
                if (!frame.buffer(whole).equals(output)) {
                    copy(type.count(), frame.buffer(whole), output);
                }
                copy(part.type().count(), frame.buffer(part), at(output, indices));
            }
            case Operation.Iota _, Operation.Unary _, Operation.Matmul _ ->
                throw new IllegalArgumentException(step.operation() + " belongs to a stage");
        }
    }

    /**
     * Fails in all threads or in none. A failure ends only its own thread, and the others would go on to later steps with
     * a quotient that was never written, such as the bound of a loop.
     */
    private void checkDivisors(GlobalBuffer divisors) {
        int threads = target.threads();
        frame.launch(1, threads, (kernel, _) -> {
            Memory verdicts = kernel.shared("verdicts", threads);
            int checkers = (int) Math.min(threads, divisors.type().count());
            BlockReduction fold = new BlockReduction(kernel, ScalarOp.MIN, BOOL);
            Register sound = kernel.variable(fold.identity());
            kernel.loop(
                    THREAD,
                    Indices.of(divisors.type().count()),
                    threads,
                    index -> fold.accumulate(
                            sound, kernel.read(divisors, index, 1).getFirst().to(BOOL), KernelBuilder.TRUE));
            kernel.store(new Address(verdicts, THREAD), List.of(sound));
            kernel.barrier();
            kernel.loop(
                    checkers,
                    other -> fold.accumulate(
                            sound,
                            kernel.load(new Address(verdicts, other), BOOL, 1).getFirst(),
                            KernelBuilder.TRUE));
            kernel.require(sound, FaultMessages.DIVISION);
        });
    }

    /** Copies the first elements. */
    void copy(long count, GlobalBuffer from, GlobalBuffer to) {
        StridedLayout flat = new StridedLayout(0, List.of(1L));
        copy(List.of(count), from, flat, to, flat);
    }

    private void copy(
            List<Long> extents, GlobalBuffer from, StridedLayout read, GlobalBuffer to, StridedLayout written) {
        Value source = GpuStageContext.unnamed(from.type());
        LoopNest nest = LoopNest.collapsed(extents, new Formula(List.of(new Formula.Load(source, read))), written);
        ElementwiseKernel.choose(nest, target).emit(frame.reading(source, from).writing(to));
    }

    private GlobalBuffer at(GlobalBuffer buffer, List<Value> indices) {
        GlobalBuffer part = buffer;
        for (int axis = 0; axis < indices.size(); axis++) {
            long size = buffer.type().size(axis);
            part = part.shifted(new GlobalBuffer.Shift(
                    frame.buffer(indices.get(axis)),
                    size - 1,
                    buffer.type().stride(axis),
                    FaultMessages.index(axis, size)));
        }
        return part;
    }

    /** The SIMT form has no constant memory, so one thread writes a literal out. */
    private void table(List<Scalar> elements) {
        GlobalBuffer output = frame.output();
        frame.launch(
                1,
                target.threads(),
                (kernel, _) -> kernel.when(THREAD.apply(EQUAL, 0), () -> {
                    int most = target.isPlain()
                            ? 1
                            : Gpu.ALIGNMENT / output.stored().bytes();
                    for (int start = 0, length; start < elements.size(); start += length) {
                        length = Integer.highestOneBit(Math.min(most, elements.size() - start));
                        kernel.store(
                                kernel.address(output, Indices.of(start)),
                                elements.subList(start, start + length).stream()
                                        .map(element -> Functions.constant(
                                                        output.type().element(), element)
                                                .to(output.stored()))
                                        .toList());
                    }
                }));
    }
}
