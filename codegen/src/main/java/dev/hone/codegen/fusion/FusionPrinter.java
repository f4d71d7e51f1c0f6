package dev.hone.codegen.fusion;

import static java.util.stream.Collectors.joining;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.ir.StagePrinter;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes a function's stages within its control flow. A parameter has its name, and other values are numbered. */
public final class FusionPrinter {
    private final Fusion fusion;
    private final Map<Value, String> names = new HashMap<>();

    private FusionPrinter(Fusion fusion) {
        this.fusion = fusion;
        fusion.graph().parameters().forEach(parameter -> names.put(parameter.value(), parameter.name()));
    }

    public static String print(Fusion fusion) {
        return new FusionPrinter(fusion).block(fusion.graph().body(), "return");
    }

    private String block(Block block, String end) {
        return block.steps().stream().map(this::step).collect(joining()) + (end + " " + names(block.results())).strip()
                + "\n";
    }

    private String step(Step step) {
        return switch (step) {
            case Step.Define define -> define(define);
            case Step.Branch branch ->
                "%s = if %s:\n%selse:\n%s"
                        .formatted(
                                names(branch.results()),
                                name(branch.condition()),
                                nested(branch.whenTrue()),
                                nested(branch.whenFalse()));
            case Step.Loop loop ->
                "%s = for %s in %s..%s, with %s from %s:\n%s"
                        .formatted(
                                names(loop.results()),
                                name(loop.index()),
                                name(loop.start()),
                                name(loop.end()),
                                names(loop.carried()),
                                names(loop.initial()),
                                nested(loop.body()));
            case Step.Check check ->
                "check %s in 0..%s\n"
                        .formatted(name(check.integers()), check.last().plus(1));
            case Step.Print print -> "print " + name(print.value()) + "\n";
        };
    }

    private String define(Step.Define step) {
        Stage stage = fusion.stages().get(step.result());
        String start = "%s: %s = ".formatted(name(step.result()), step.result().type());
        if (stage == null) {
            return start + (step.operands().isEmpty() ? "table" : "checked division of " + names(step.operands()))
                    + "\n";
        }
        return start
                + (step.operation() instanceof Operation.Insert insert ? name(insert.target()) + " updated " : "")
                + new StagePrinter(this::name).print(stage);
    }

    private String nested(Block block) {
        return block(block, "yield").indent(2);
    }

    private String names(List<Value> values) {
        return values.stream().map(this::name).collect(joining(", "));
    }

    private String name(Value value) {
        return names.computeIfAbsent(
                value, _ -> "%" + (names.size() - fusion.graph().parameters().size()));
    }
}
