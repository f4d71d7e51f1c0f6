package dev.hone.bench;

import dev.hone.model.Job;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.PortableCpu;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Times what a GPU's host does before the first trial of each shape, with the code that a bundle has. It needs no GPU. */
final class ReferenceTimes {
    public static void main(String[] arguments) {
        Toolchain toolchain = Toolchain.find(System.getenv());
        Target target = Target.described(toolchain, "cuda:sm_90", OptionalInt.empty(), Duration.ZERO);
        System.out.println("| Case | Seconds | CPU seconds |\n|---|--:|--:|");
        try (Machine host =
                new Machine(toolchain, PortableCpu.besideGpu(toolchain).here())) {
            for (Plan plan :
                    Plan.all(Project.load(Path.of(arguments[0])).select(List.of(), List.of()), target, error -> {
                        throw error;
                    })) {
                long start = System.nanoTime();
                double before = runnerSeconds();
                host.perform(
                        new Job.Measure(
                                plan.problem(), List.of(), Optional.empty(), Duration.ZERO, Duration.ofHours(1)),
                        failure -> {
                            throw new IllegalStateException(failure.toString());
                        });
                System.out.printf(
                        "| %s | %.1f | %.1f |%n",
                        plan.subject(), (System.nanoTime() - start) / 1e9, runnerSeconds() - before);
            }
        }
    }

    private static double runnerSeconds() {
        return ProcessHandle.current()
                        .children()
                        .mapToLong(child ->
                                child.info().totalCpuDuration().orElseThrow().toMillis())
                        .sum()
                / 1e3;
    }
}
