package dev.hone.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RunnerEnvironmentTest {
    private static String binding(long processors) {
        Map<String, String> environment = new HashMap<>();
        RunnerEnvironment.adjust(environment, Path.of("workspace"), false, (int) processors);
        return environment.get("OMP_PROC_BIND");
    }

    @Test
    void threadsAreBoundUnlessAQuotaIsBelowTheAffinity() {
        long usable = RunnerEnvironment.usableProcessors();
        assertThat(usable).isGreaterThanOrEqualTo(Runtime.getRuntime().availableProcessors());
        assertThat(binding(usable)).isEqualTo("close");
        assertThat(binding(usable - 1)).isEqualTo("false");
    }
}
