package dev.hone.codegen.mlir;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** A value in the function being built. */
public record Ssa(String name, Type type) {
    static String names(List<Ssa> values) {
        return values.stream().map(Ssa::name).collect(joining(", "));
    }

    static String types(List<Ssa> values) {
        return values.stream().map(value -> value.type.toString()).collect(joining(", "));
    }

    @Override
    public String toString() {
        return name;
    }
}
