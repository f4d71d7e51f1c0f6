package dev.hone.tuner.kernel;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Suggestions;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.model.TensorType;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import dev.hone.tuner.program.TensorProgram;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/**
 * An entry's {@code in_place}.
 *
 * @param results by a parameter's name, the number of the result that is written over it
 */
record InPlace(Map<String, Setting> results) {
    static final InPlace NONE = new InPlace(Map.of());

    /** Checks what no shape can change. */
    static InPlace read(Setting table, Definition function) {
        if (function.isLaunched()) {
            throw table.keyError(
                    "`in_place` does not apply to an Ave kernel",
                    "it writes its buffers itself; `buffers.NAME.role = \"inout\"` says that it also reads one");
        }
        Map<Long, String> taken = new HashMap<>();
        ErrorCollector errors = new ErrorCollector();
        for (Setting result : table.table().values()) {
            errors.run(() -> {
                requireTensor(result, function);
                requireResult(result, function);
                String first = taken.putIfAbsent(result.integer(), result.key());
                if (first != null) {
                    throw result.error(
                            "result %d is already written over `%s`".formatted(result.integer(), first),
                            "to write one value over both, return it twice");
                }
            });
        }
        errors.throwIfAny();
        return new InPlace(table.table());
    }

    private static void requireTensor(Setting result, Definition function) {
        String name = result.key();
        List<String> tensors = function.parameters(Kind.TENSOR);
        if (!function.parameters(Kind.values()).contains(name)) {
            throw result.keyError(
                    "`%s` has no parameter `%s`".formatted(function.name(), name), Suggestions.hint(name, tensors));
        }
        if (function.constexprs().contains(name)) {
            throw result.keyError("`%s` is a constexpr, so nothing can be written over it".formatted(name));
        }
        if (!tensors.contains(name)) {
            throw result.keyError(
                    "`%s` is a scalar, which is passed by value, so nothing can be written over it".formatted(name),
                    "make it a tensor of one element");
        }
    }

    private static void requireResult(Setting result, Definition function) {
        int count = function.header().resultCount();
        if (result.integer() < 0 || result.integer() >= count) {
            throw result.error(
                    "`%s` has no result %d".formatted(function.name(), result.integer()),
                    switch (count) {
                        case 0 -> "it returns nothing";
                        case 1 -> "its only result is number 0";
                        default -> "its results are numbered from 0 to " + (count - 1);
                    });
        }
    }

    /** Marks the parameters of the function's graph at one shape. */
    TensorProgram applyTo(TensorProgram program) {
        Graph graph = program.graph();
        return new TensorProgram(
                graph.withParameters(ErrorCollector.mapAll(graph.parameters(), parameter -> marked(parameter, graph))));
    }

    private Graph.Parameter marked(Graph.Parameter parameter, Graph graph) {
        Setting setting = results.get(parameter.name());
        if (setting == null) {
            return parameter;
        }
        int number = (int) setting.integer();
        TensorType type = parameter.value().type();
        List<TensorType> types =
                graph.body().results().stream().map(Value::type).toList();
        if (!types.get(number).equals(type)) {
            throw setting.error(
                    "result %d is %s, so it cannot be written over `%s`, which is %s"
                            .formatted(number, types.get(number), parameter.name(), type),
                    types.contains(type)
                            ? "results are counted from 0, and result %d has that type".formatted(types.indexOf(type))
                            : "the two must have the same element type and shape");
        }
        return new Graph.Parameter(parameter.name(), parameter.value(), OptionalInt.of(number));
    }
}
