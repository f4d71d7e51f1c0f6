package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.model.ElementType.BOOL;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.function.Function;

/** The steps that are no stages: a table of constants, and a division that checks its divisor. Also copies. */
record UnstagedSteps(GpuStageContext context, GpuOptions options) {
    void emit(Step.Define step) {
        if (step.operation() instanceof Operation.Constant(List<Scalar> elements)) {
            table(elements);
            return;
        }
        if (context.isSingleBlock()) {
            new ElementCheck(
                            context.buffer(step.operands().getLast()),
                            divisor -> divisor.to(BOOL),
                            step.origin(),
                            ValueDefinitions.DIVISION_FAULT)
                    .emit(context.pipeline(), true);
        }
        ScalarOp function = ((Operation.Apply) step.operation()).function();
        map(
                context,
                position -> List.of(
                        Load.at(step.operands().getFirst(), position),
                        Load.at(step.operands().getLast(), position),
                        new Formula.Apply(step.result().type().element(), function, List.of(0, 1))));
    }

    void copy(GlobalBuffer from) {
        Value source = GpuStageContext.unnamed(from.type());
        map(context.reading(source, from), position -> List.of(Load.at(source, position)));
    }

    /** Fills the output with a formula of each element's position. */
    private void map(GpuStageContext context, Function<Index, List<Formula.Term>> formula) {
        List<Extent> extents = List.of(context.output().type().elements());
        Index position = Index.rowMajor(extents);
        ElementwiseKernel.choose(LoopNest.elementwise(extents, new Formula(formula.apply(position)), position), options)
                .emit(context);
    }

    /** The SIMT form has no constant memory, so one thread writes a literal out. */
    private void table(List<Scalar> elements) {
        GlobalBuffer output = context.output();
        context.launch(
                Extent.ONE,
                options.threads(),
                (kernel, _) -> kernel.when(THREAD.apply(EQUAL, 0), () -> {
                    int max = options.isPlain()
                            ? 1
                            : Gpu.ALIGNMENT / output.stored().bytes();
                    for (int start = 0, length; start < elements.size(); start += length) {
                        length = Integer.highestOneBit(Math.min(max, elements.size() - start));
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
