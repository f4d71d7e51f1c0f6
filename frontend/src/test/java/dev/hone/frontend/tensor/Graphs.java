package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Specializes test programs, and holds each graph to the rules that its consumers rely on. */
final class Graphs {
    private final Set<Integer> defined = new HashSet<>();

    private Graphs() {}

    static TensorFile parse(String text) {
        return TensorFile.parse(new Source("test.tensor", text));
    }

    /** The graph of the function {@code f}. */
    static Graph graph(String text, Map<String, Scalar> bindings, Extent.Symbol... ranged) {
        TensorFile file = parse(text);
        assertThat(file.diagnostics()).map(Diagnostic::render).isEmpty();
        Graph graph = file.specialize("f", bindings, List.of(ranged));
        List<Value> parameters =
                graph.parameters().stream().map(Graph.Parameter::value).toList();
        new Graphs().verify(graph.body(), Set.of(), parameters);
        return graph;
    }

    static Graph graph(String text) {
        return graph(text, Map.of());
    }

    /** One line for a function: nested expressions for its values, with its control flow written out. */
    static String outline(String text) {
        return Outline.of(graph(text));
    }

    static int depth(Block block) {
        return block.steps().stream()
                .flatMap(step -> step.blocks().stream())
                .mapToInt(inner -> 1 + depth(inner))
                .max()
                .orElse(0);
    }

    private void verify(Block block, Set<Value> outer, List<Value> arguments) {
        Set<Value> scope = new HashSet<>(outer);
        define(arguments, scope);
        for (Step step : block.steps()) {
            assertThat(step.operands()).allMatch(scope::contains, "in scope");
            switch (step) {
                case Step.Define define ->
                    verify(define.operation(), define.result().type());
                case Step.Print _, Step.Check _ -> {}
                case Step.Branch branch -> {
                    assertThat(branch.condition().type()).isEqualTo(TensorType.of(ElementType.BOOL));
                    for (Block arm : branch.blocks()) {
                        verify(arm, scope, List.of());
                        assertThat(types(arm.results())).isEqualTo(types(branch.results()));
                    }
                }
                case Step.Loop loop -> {
                    assertThat(types(List.of(loop.start(), loop.end(), loop.index())))
                            .containsOnly(TensorType.of(ElementType.I64));
                    verify(
                            loop.body(),
                            scope,
                            Stream.concat(Stream.of(loop.index()), loop.carried().stream())
                                    .toList());
                    assertThat(types(loop.results()))
                            .isEqualTo(types(loop.initial()))
                            .isEqualTo(types(loop.carried()))
                            .isEqualTo(types(loop.body().results()));
                }
            }
            define(step.results(), scope);
        }
        assertThat(block.results()).allMatch(scope::contains, "in scope");
    }

    private static void verify(Operation operation, TensorType type) {
        if (operation instanceof Operation.Apply(ScalarOp function, List<Value> operands)) {
            assertThat(operands)
                    .allMatch(operand -> operand.type().extents().equals(type.extents()), "of the result's shape");
            assertThat(types(operands.subList(function == ScalarOp.SELECT ? 1 : 0, operands.size())))
                    .containsOnly(
                            function.isComparison() || function == ScalarOp.CAST
                                    ? operands.getFirst().type()
                                    : type);
        }
        if (operation instanceof Operation.Constant(List<Scalar> elements)) {
            ElementType element = type.element();
            assertThat((long) elements.size()).isIn(1L, type.elements().max());
            assertThat(elements)
                    .hasOnlyElementsOfType(
                            element.isFloat()
                                    ? Scalar.Real.class
                                    : element.isInteger() ? Scalar.Int.class : Scalar.Bool.class);
        }
    }

    private void define(List<Value> values, Set<Value> scope) {
        for (Value value : values) {
            assertThat(defined.add(value.id())).as("%s is defined once", value).isTrue();
            scope.add(value);
        }
    }

    private static List<TensorType> types(List<Value> values) {
        return values.stream().map(Value::type).toList();
    }
}
