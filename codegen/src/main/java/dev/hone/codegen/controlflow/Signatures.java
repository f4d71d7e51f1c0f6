package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import dev.hone.model.Role;
import dev.hone.model.Signature;

/** The arguments that every kernel of a graph takes. */
public final class Signatures {
    private Signatures() {}

    public static Signature of(Graph graph) {
        return Signature.ofFunction(
                        graph.parameters().stream()
                                .map(parameter -> new Signature.Parameter(
                                        parameter.name(),
                                        parameter.value().type(),
                                        parameter.result().isPresent() ? Role.INOUT : Role.IN))
                                .toList(),
                        graph.separateResults().stream().map(Value::type).toList())
                .withSizes(graph.sizes().stream().map(Extent.Symbol::name).toList());
    }
}
