package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.graph.Graph;
import dev.hone.model.Candidate;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrokenHostTest {
    @Test
    void aLinkerThatAlwaysFailsIsNoCandidatesFault(@TempDir Path tools) throws IOException {
        Path linker =
                Files.writeString(tools.resolve("ld.lld-22"), "#!/bin/sh\necho 'Stale file handle' >&2\nexit 1\n");
        Files.setPosixFilePermissions(linker, PosixFilePermissions.fromString("rwx------"));
        Toolchain broken = Toolchain.find(
                Map.of("PATH", tools + ":" + Workshop.TOOLCHAIN.path("llc").getParent()));
        Graph graph = Workshop.graph("func f(x: f32[8]) -> f32[8] { return x + x }");
        Job job = new Job.Measure(
                Workshop.problem(graph),
                List.of(new Candidate("sound", Workshop.scheduled(graph))),
                Optional.empty(),
                Workshop.TIME,
                Workshop.TIMEOUT);
        try (Machine machine = new Machine(broken, Workshop.TARGET.device())) {
            assertThatThrownBy(() -> machine.perform(job, _ -> {}))
                    .isInstanceOf(HoneException.class)
                    .hasMessageContaining("the toolchain cannot build a library: ld.lld: Stale file handle");
        }
    }
}
