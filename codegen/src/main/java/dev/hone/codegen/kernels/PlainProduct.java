package dev.hone.codegen.kernels;

import static dev.hone.codegen.kernels.Indices.THREAD;

import dev.hone.codegen.fusion.Formula;
import dev.hone.codegen.fusion.Layout;
import dev.hone.codegen.fusion.Stage;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Pointwise;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A product in which each thread adds up one result, straight from global memory. */
public record PlainProduct(Stage.Product product) implements StageKernels {
    @Override
    public void emit(StageFrame frame) {
        int threads = PipelineBuilder.CONFINED_THREADS;
        long blocks = Math.ceilDiv(product.results(), threads);
        frame.launch(blocks, threads, (kernel, block) -> {
            Term index = kernel.let(Indices.sum(Indices.product(block, threads), THREAD));
            kernel.when(
                    Indices.isBelow(index, product.results(), blocks * threads), () -> compute(frame, kernel, index));
        });
    }

    private void compute(StageFrame frame, KernelBuilder kernel, Term index) {
        Formulas formulas = frame.formulas(kernel);
        List<Term> at = Indices.unflatten(kernel, index, product.resultExtents());
        List<Term> batch = at.subList(0, product.batch().size());
        Term row = at.get(batch.size());
        ElementType type = product.right().type();
        Register sum = kernel.variable(Functions.identity(Pointwise.ADD, type));
        new Accumulators(kernel, List.of(sum)).loop(product.depth(), 1, step -> {
            Term left = product.patches().isPresent()
                    ? patch(frame, kernel, product.patches().get(), row, step)
                    : formulas.evaluate(product.left(), point(batch, row, step)).getFirst();
            Term right = formulas.evaluate(product.right(), point(batch, step, at.getLast()))
                    .getFirst();
            kernel.addProduct(sum, left, right);
        });
        Chunk result = Chunk.point(at);
        List<Term> value = product.epilogue()
                .map(epilogue -> formulas.evaluate(epilogue, result, Map.of(new Formula.Sum(type), List.of(sum))))
                .orElse(List.of(sum));
        formulas.store(frame.output(), Layout.rowMajor(product.resultExtents(), 1), result, value);
    }

    private static Chunk point(List<Term> batch, Term row, Term column) {
        return Chunk.point(Stream.concat(batch.stream(), Stream.of(row, column)).toList());
    }

    private static Term patch(
            StageFrame frame, KernelBuilder kernel, Operation.Patches patches, Term row, Term column) {
        PatchElement element = PatchElement.at(kernel, patches, row, column);
        Buffer image = frame.buffer(patches.operand());
        Register value = kernel.variable(Term.of(Functions.held(image.stored()), 0));
        kernel.when(
                element.inside(),
                () -> kernel.assign(
                        value,
                        Functions.decode(
                                kernel.read(image, element.position(), 1).getFirst())));
        return value;
    }
}
