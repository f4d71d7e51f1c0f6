package dev.hone.codegen.controlflow;

import com.google.common.collect.Streams;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The versions of a tensor are itself and all that assignments, loops and branches make of it. They may share its buffer. */
public final class Versions {
    private Versions() {}

    /** Of all the parameters that results are written over. */
    public static Set<Value> inPlace(Graph graph) {
        return graph.inPlace().stream()
                .flatMap(parameter -> of(parameter.value(), graph.body()).stream())
                .collect(Collectors.toSet());
    }

    public static Set<Value> of(Value tensor, Block body) {
        Set<Value> versions = new HashSet<>(Set.of(tensor));
        collect(body, versions);
        return versions;
    }

    private static void collect(Block block, Set<Value> versions) {
        for (Step step : block.steps()) {
            switch (step) {
                case Step.Define define -> {
                    if (define.operation() instanceof Operation.Insert insert) {
                        follow(List.of(insert.target()), define.results(), versions);
                    }
                }
                case Step.Loop loop -> {
                    follow(loop.initial(), loop.carried(), versions);
                    follow(loop.initial(), loop.results(), versions);
                    collect(loop.body(), versions);
                }
                case Step.Branch branch -> {
                    for (Block arm : branch.blocks()) {
                        collect(arm, versions);
                        follow(arm.results(), branch.results(), versions);
                    }
                }
                default -> {}
            }
        }
    }

    private static void follow(List<Value> before, List<Value> after, Set<Value> versions) {
        Streams.forEachPair(before.stream(), after.stream(), (old, next) -> {
            if (versions.contains(old)) {
                versions.add(next);
            }
        });
    }
}
