package dev.hone.tuner.domain;

import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.graph.Graph;

/** A kernel as the front end gives it. */
public sealed interface KernelForm {
    record Tensor(Graph graph) implements KernelForm {}

    record Simt(Launch launch) implements KernelForm {}
}
