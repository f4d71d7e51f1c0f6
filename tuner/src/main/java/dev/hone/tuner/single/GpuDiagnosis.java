package dev.hone.tuner.single;

import static java.util.stream.Collectors.joining;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.node.Devices;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.SmokeTest;
import dev.hone.runner.SmokeTest.Status;
import dev.hone.runner.SmokeTest.Step;
import dev.hone.runner.driver.Card;
import dev.hone.tuner.program.TensorProgram;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a {@link SmokeTest} found on one card. */
public record GpuDiagnosis(List<Step> steps) {
    private static final String SOURCE =
            "func double(x: f32[%d]) -> f32[%1$d] { return x + x }".formatted(SmokeTest.ELEMENTS);

    /** What {@link Machine#smokeTest} takes. */
    public static Code kernel(Gpu gpu) {
        Graph graph = TensorFile.parse(new Source("sample", SOURCE)).specialize("double", Map.of());
        return new TensorProgram(graph)
                .on(GpuDevice.anyOf(gpu), 1)
                .emit(Map.of())
                .code();
    }

    public static GpuDiagnosis of(Toolchain toolchain, Card card) {
        Optional<Gpu> gpu = Devices.architectureOf(card);
        if (gpu.isEmpty()) {
            return new GpuDiagnosis(
                    List.of(new Step("compile", Status.SKIPPED, "Hone does not support " + card.architecture())));
        }
        try (Machine machine = new Machine(toolchain, GpuDevice.anyOf(gpu.get()))) {
            return new GpuDiagnosis(machine.smokeTest(card, kernel(gpu.get())));
        }
    }

    public boolean hasFailed() {
        return steps.stream().anyMatch(step -> step.status() == Status.FAILED);
    }

    /** On one line. */
    public String summary() {
        if (hasFailed()) {
            return steps.stream()
                    .filter(step -> step.status() == Status.FAILED)
                    .map(step -> step.name() + " failed: " + step.detail().replace('\n', ' '))
                    .collect(joining("; "));
        }
        return steps.getFirst().status() == Status.SKIPPED
                ? "not tested: " + steps.getFirst().detail()
                : "passed: " + steps.stream().map(Step::name).collect(joining(", "));
    }
}
