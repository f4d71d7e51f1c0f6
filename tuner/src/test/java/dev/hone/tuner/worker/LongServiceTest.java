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
    void oldCandidatesLeaveTheRunnerAndTheDisk() {
        Graph graph = Workshop.graph("func f(x: i32[3]) -> i32[3] { return x + x }");
        Problem problem = Workshop.problem(graph);
        Code code = Workshop.scheduled(graph);
        // Together they have more text than a worker keeps.
        String comment = "\n// " + "x".repeat(1 << 18);
        List<Code> many = IntStream.range(0, 130)
                .<Code>mapToObj(index -> Workshop.handwritten(code.mlir() + comment + index, code.scratchBytes()))
                .toList();
        List<String> before = loaded("");
        Workshop.trials(problem, many);
        // Other tests may have left workers, and libraries in this one.
        List<String> old =
                loaded("").stream().filter(library -> !before.contains(library)).toList();
        assertThat(old).isNotEmpty().allMatch(library -> Files.exists(Path.of(library)));

        assertThat(Workshop.trials(problem, List.of(many.getFirst())))
                .singleElement()
                .isInstanceOf(Outcome.Measured.class);
        assertThat(loaded(old.getFirst().replaceFirst("(/hone-worker-[^/]*/).*", "$1")))
                .hasSize(1)
                .doesNotContainAnyElementsOf(old);
        assertThat(old).noneMatch(library -> Files.exists(Path.of(library)));
    }

    /** The candidates' libraries under a directory that any process below this one has loaded. */
    private static List<String> loaded(String directory) {
        return ProcessHandle.current()
                .descendants()
                .flatMap(process -> mappings(process).stream())
                .filter(line -> line.matches(".*/hone-worker-.*/n\\d+\\.so.*"))
                .map(line -> line.substring(line.indexOf('/')))
                .filter(library -> library.startsWith(directory))
                .distinct()
                .toList();
    }

    private static List<String> mappings(ProcessHandle process) {
        try {
            return Files.readAllLines(Path.of("/proc/" + process.pid() + "/maps"));
        } catch (IOException _) {
            // The process has ended since it was listed.
            return List.of();
        }
    }
}
