package dev.hone.tuner.simt;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.simt.Geometry;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.function.LongToDoubleFunction;
import java.util.stream.IntStream;

/** A kernel in the making: named tensors, and statements that may use them and {@code tid}. */
final class Sketch {
    private final Geometry geometry;
    private final Map<String, Tensor> tensors = new LinkedHashMap<>();
    private final StringBuilder body = new StringBuilder();

    Sketch(Geometry geometry) {
        this.geometry = geometry;
    }

    /** For one block. */
    Sketch(int threads) {
        this(Launches.geometry(1, threads));
    }

    Sketch with(String name, TensorType type, LongToDoubleFunction element) {
        tensors.put(name, Workshop.tensor(type, element));
        return this;
    }

    Sketch add(String statements) {
        body.append(statements.indent(4));
        return this;
    }

    String source() {
        String parameters = tensors.entrySet().stream()
                .map(tensor ->
                        tensor.getKey() + ": " + annotation(tensor.getValue().type()))
                .collect(joining(", "));
        return """
                import avelang
                import avelang.language as al
                @avelang.jit
                def kernel(%s):
                    tid = al.convert(al.thread_id(0) + al.block_dim(0) * al.thread_id(1), al.i32)
                """.formatted(parameters) + body;
    }

    private static String annotation(TensorType type) {
        return "al.Tensor((%s), al.%s)"
                .formatted(type.shape().stream().map(size -> size + ",").collect(joining()), type.element());
    }

    Launches launch() {
        return Launches.of(
                source(), "kernel", Map.of(), geometry, tensors.values().toArray(Tensor[]::new));
    }

    /** What each tensor holds afterward. The default schedule and checked mode must agree on it. */
    Results run() {
        Launches launch = launch();
        List<Tensor> scheduled = launch.run();
        List<Tensor> checked = launch.runChecked();
        Map<String, Tensor> results = new HashMap<>();
        for (String name : tensors.keySet()) {
            Tensor result = scheduled.get(results.size());
            assertThat(Workshop.values(checked.get(results.size())))
                    .as("%s in checked mode", name)
                    .isEqualTo(Workshop.values(result));
            results.put(name, result);
        }
        return new Results(results);
    }

    record Results(Map<String, Tensor> tensors) {
        double[] all(String name) {
            return Workshop.values(requireNonNull(tensors.get(name)));
        }

        /** What lies at one index of the first axis. */
        double[] row(String name, int index) {
            double[] all = all(name);
            int length = (int) (all.length
                    / requireNonNull(tensors.get(name)).type().shape().getFirst());
            return Arrays.copyOfRange(all, index * length, (index + 1) * length);
        }
    }

    static double[] table(int length, IntToDoubleFunction element) {
        return IntStream.range(0, length).mapToDouble(element).toArray();
    }
}
