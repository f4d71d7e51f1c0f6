package dev.hone.tuner.kernel;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.TensorProgram;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** One stage of a function, as a function of its own with no constants. */
record OutlinedDefinition(Definition function, String name, Graph graph) implements Definition, Variants {
    @Override
    public Path path() {
        return function.path();
    }

    @Override
    public FunctionHeader header() {
        return new FunctionHeader(name, function.header().span(), List.of(), 1);
    }

    @Override
    public boolean isLaunched() {
        return false;
    }

    @Override
    public boolean isTunable() {
        return true;
    }

    @Override
    public boolean isCalled() {
        return true;
    }

    @Override
    public boolean hasBrokenSignature() {
        return false;
    }

    @Override
    public Map<String, Scalar> inferConstexprs(Map<String, List<Long>> inputShapes) {
        return Map.of();
    }

    @Override
    public Tensor fit(Tensor read, TensorType wanted, String what) {
        return function.fit(read, wanted, what);
    }

    @Override
    public Variants variants(Bindings standard, Launching launching, Checking checking) {
        return this;
    }

    @Override
    public Program standard() {
        return new TensorProgram(graph);
    }

    @Override
    public Program with(Bindings bindings) {
        return standard();
    }

    @Override
    public Definition at(Shape size) {
        return new OutlinedDefinition(
                function, name, graph.at(symbol -> size.bounds(symbol.name()).min()));
    }
}
