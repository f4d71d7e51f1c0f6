package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.tuner.Workshop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A worker keeps nothing of old candidates. */
class LongServiceTest {
    @Test
    void oldCandidatesLeaveTheRunnerAndTheDisk() throws IOException {
        Graph graph = Workshop.graph("func f(x: i32[3]) -> i32[3] { return x + x }");
        Problem problem = Workshop.problem(graph);
        Code code = Workshop.scheduled(graph);
        List<Code> many = IntStream.range(0, 130)
                .<Code>mapToObj(index -> Workshop.handwritten(code.mlir() + "\n// " + index, code.scratchBytes()))
                .toList();
        Workshop.trials(problem, many);
        List<String> old = loaded();
        assertThat(old).isNotEmpty().allMatch(library -> Files.exists(Path.of(library)));

        assertThat(Workshop.trials(problem, List.of(many.getFirst())))
                .singleElement()
                .isInstanceOf(Outcome.Measured.class);
        assertThat(loaded()).hasSize(1).doesNotContainAnyElementsOf(old);
        assertThat(old).noneMatch(library -> Files.exists(Path.of(library)));
    }

    private static List<String> loaded() throws IOException {
        long runner = ProcessHandle.current().children().findAny().orElseThrow().pid();
        return Files.readAllLines(Path.of("/proc/" + runner + "/maps")).stream()
                .filter(line -> line.matches(".*/hone-worker-.*/n\\d+\\.so.*"))
                .map(line -> line.substring(line.indexOf('/')))
                .distinct()
                .toList();
    }
}
