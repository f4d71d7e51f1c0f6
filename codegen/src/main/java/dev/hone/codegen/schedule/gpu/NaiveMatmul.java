package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Accumulators;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.codegen.schedule.gpu.kernel.PipelineBuilder;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;

/** A matmul in which each thread adds up one result, straight from global memory. */
public record NaiveMatmul(Stage.Matmul matmul) implements StageKernels {
    @Override
    public void emit(GpuStageContext context) {
        int threads = PipelineBuilder.SINGLE_BLOCK_THREADS;
        context.launch(matmul.results().ceilDiv(threads), threads, (kernel, block) -> {
            Term index = kernel.let(Indices.sum(Indices.product(block, threads), THREAD));
            kernel.when(Indices.isInTiled(index, matmul.results(), threads), () -> compute(context, kernel, index));
        });
    }

    private void compute(GpuStageContext context, KernelBuilder kernel, Term index) {
        Formulas formulas = context.formulas(kernel);
        List<Term> at = Indices.unflatten(kernel, index, matmul.resultExtents());
        List<Term> batch = at.subList(0, matmul.batch().size());
        Term row = at.get(batch.size());
        ElementType type = matmul.right().type();
        Register sum = kernel.variable(Functions.identity(ScalarOp.ADD, type));
        new Accumulators(kernel, List.of(sum)).loop(matmul.k(), 1, step -> {
            Term left = formulas.evaluate(matmul.left(), Chunk.point(Stage.Matmul.loops(batch, row, step)))
                    .getFirst();
            Term right = formulas.evaluate(matmul.right(), Chunk.point(Stage.Matmul.loops(batch, step, at.getLast())))
                    .getFirst();
            kernel.addProduct(sum, left, right);
        });
        formulas.storeSums(matmul, context.output(), Chunk.point(at), List.of(sum));
    }
}
