package dev.hone.frontend.graph;

import java.util.List;

/** A function with static shapes. Its results are those of its body. */
public record Graph(List<Parameter> parameters, Block body) {
    /** A parameter whose value arrives at run time. */
    public record Parameter(String name, Value value) {}
}
