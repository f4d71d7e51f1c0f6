package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.codegen.schedule.gpu.kernel.PipelineBuilder.SINGLE_BLOCK_THREADS;
import static dev.hone.model.ElementType.BOOL;

import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.codegen.schedule.gpu.kernel.PipelineBuilder;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.Extent;
import java.util.List;
import java.util.function.UnaryOperator;

/** Fails the call with a message unless every element of a buffer passes a test. */
record ElementCheck(GlobalBuffer elements, UnaryOperator<Term> test, Span origin, String fault) {
    private static final int THREADS = 256;

    void emit(PipelineBuilder pipeline, boolean singleBlock) {
        Extent count = elements.type().elements();
        if (elements.isImmediate()) {
            pipeline.inAnyLaunch(origin, kernel -> require(kernel, Indices.of(0)));
        } else if (count.is(1)) {
            pipeline.inSingleBlock(origin, kernel -> require(kernel, Indices.of(0)));
        } else if (singleBlock) {
            pipeline.inSingleBlock(origin, kernel -> requireTogether(kernel));
        } else {
            pipeline.launch(origin, count.ceilDiv(THREADS), THREADS, (kernel, block) -> {
                Term position = kernel.let(Indices.sum(Indices.product(block, THREADS), THREAD));
                kernel.when(Indices.isInTiled(position, count, THREADS), () -> require(kernel, position));
            });
        }
    }

    private Term passes(KernelBuilder kernel, Term position) {
        return test.apply(kernel.read(elements, position, 1).getFirst());
    }

    private void require(KernelBuilder kernel, Term position) {
        kernel.require(kernel.let(passes(kernel, position)), fault);
    }

    /**
     * Fails in all threads or in none. A failure ends only its own thread, and the others would go on to later steps with
     * a result that was never written, such as the bound of a loop.
     */
    private void requireTogether(KernelBuilder kernel) {
        Extent count = elements.type().elements();
        Memory verdicts = kernel.shared("verdicts", SINGLE_BLOCK_THREADS);
        BlockReduction reduction = new BlockReduction(kernel, new Reducer.Fold(ScalarOp.MIN, BOOL));
        List<Register> sound = reduction.accumulator(reduction.identity());
        kernel.loop(
                THREAD,
                Indices.of(count),
                SINGLE_BLOCK_THREADS,
                position -> reduction.accumulate(sound, List.of(passes(kernel, position)), KernelBuilder.TRUE));
        kernel.store(new Address(verdicts, THREAD), sound);
        kernel.barrier();
        kernel.loop(
                count.atMost(Extent.of(SINGLE_BLOCK_THREADS)),
                other -> reduction.accumulate(
                        sound, kernel.load(new Address(verdicts, other), BOOL, 1), KernelBuilder.TRUE));
        kernel.require(sound.getFirst(), fault);
    }
}
