package dev.hone.codegen.kernels.matmul;

import dev.hone.codegen.cpu.Choices;
import dev.hone.codegen.fusion.Stage;
import dev.hone.codegen.kernels.StageFrame;
import dev.hone.codegen.kernels.StageKernels;
import dev.hone.codegen.kernels.Target;
import java.util.Optional;

/** A product that has launches of its own: one, and a second if its depth is split. */
public final class Products implements StageKernels {
    private final Stage.Product product;
    private final Target target;
    private final Choices choices;

    private Products(Stage.Product product, Target target, Choices choices) {
        this.product = product;
        this.target = target;
        this.choices = choices;
    }

    /** The choices are the product's own, such as {@code matmul.NAME}. */
    public static StageKernels choose(Stage.Product product, Target target, Choices choices) {
        Products kernels = new Products(product, target, choices);
        // This asks the questions. The answers are read again once the buffers' alignment is known.
        kernels.plan(Optional.empty());
        return kernels;
    }

    @Override
    public void emit(StageFrame frame) {
        Method method = plan(Optional.of(frame));
        Sink.Result result = new Sink.Result(product, frame.output());
        if (method.parts() == 1) {
            launch(frame, method, result);
            return;
        }
        frame.withTemporary(Sink.Parts.type(product, method.parts()), buffer -> {
            Sink.Parts parts = new Sink.Parts(product, buffer);
            launch(frame, method, parts);
            parts.addUp(frame, result);
        });
    }

    private Method plan(Optional<StageFrame> frame) {
        return new Planner(
                        Operands.of(product, new Operands.Sources(target.storage(), frame)),
                        target.gpu(),
                        target.maxSharedBytes(),
                        choices)
                .choose();
    }

    private static void launch(StageFrame frame, Method method, Sink sink) {
        frame.launch(
                method.blocks(),
                (int) method.threads(),
                (kernel, block) -> method.write(new Scope(frame, kernel, block), sink));
    }
}
