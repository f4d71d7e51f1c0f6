package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Step;
import java.util.function.UnaryOperator;

/** Rebuilds a step around rewritten blocks. */
public final class Blocks {
    private Blocks() {}

    public static Step rewrite(Step step, UnaryOperator<Block> rewrite) {
        return switch (step) {
            case Step.Branch branch ->
                new Step.Branch(
                        branch.results(),
                        branch.condition(),
                        rewrite.apply(branch.whenTrue()),
                        rewrite.apply(branch.whenFalse()));
            case Step.Loop loop ->
                new Step.Loop(
                        loop.results(),
                        loop.start(),
                        loop.end(),
                        loop.initial(),
                        loop.index(),
                        loop.carried(),
                        rewrite.apply(loop.body()));
            case Step.Define _, Step.Print _ -> step;
        };
    }
}
