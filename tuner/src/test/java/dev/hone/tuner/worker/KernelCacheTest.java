package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.node.BatchCompiler;
import dev.hone.node.KernelSource;
import dev.hone.node.Machine;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Compiler;
import dev.hone.tuner.Workshop;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KernelCacheTest {
    private record Counting(KernelSource source, List<Integer> batches) implements KernelSource {
        @Override
        public Map<Code, Result> compile(List<Code> kernels, Path directory) {
            batches.add(kernels.size());
            return source.compile(kernels, directory);
        }

        @Override
        public Path supportLibrary() {
            return source.supportLibrary();
        }
    }

    @Test
    void oneBatchServesSeveralProblemsAndEachJudgesItsKernelsAnew() {
        List<Graph> graphs = Stream.of(3, 5)
                .map(factor -> Workshop.graph("func f(x: f32[40]) -> f32[40] { return %d * x }".formatted(factor)))
                .toList();
        List<Problem> problems = graphs.stream().map(Workshop::problem).toList();
        List<Candidate> candidates = graphs.stream()
                .map(graph -> new Candidate("c" + graphs.indexOf(graph), Workshop.scheduled(graph)))
                .toList();
        List<Integer> batches = new ArrayList<>();
        List<Report> reports = new ArrayList<>();

        try (Workspace workspace = new Workspace();
                Machine machine = new Machine(
                        new Counting(
                                new BatchCompiler(
                                        new Compiler(Workshop.TOOLCHAIN, workspace.root()), workspace, Workshop.CPU),
                                batches),
                        Workshop.CPU,
                        "test")) {
            List<Code> kernels = problems.stream()
                    .flatMap(problem -> problem.kernelsWith(candidates).stream())
                    .toList();
            machine.perform(new Job.Compile(kernels, Workshop.TIMEOUT), reports::add);
            for (int index : List.of(0, 1, 0)) {
                machine.perform(
                        new Job.Measure(
                                problems.get(index), candidates, Optional.empty(), Workshop.TIME, Workshop.TIMEOUT),
                        reports::add);
            }
        }

        assertThat(batches).hasSize(1);
        assertThat(reports)
                .map(report -> ((Report.Trial) report).outcome() instanceof Outcome.Measured)
                .containsExactly(true, false, false, true, true, false);
    }
}
