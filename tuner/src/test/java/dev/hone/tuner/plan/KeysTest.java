package dev.hone.tuner.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.CpuDevice;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.project.Project;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A key that changes makes every user tune again. New values belong here only when the checks or the code have changed in
 * substance, and not for a new field or another spelling of the same MLIR.
 */
class KeysTest {
    private static final Target TARGET = new Target(
            new CpuDevice("cpu-haswell", "A CPU", "haswell", List.of("avx2", "fma"), 256, 16, 32768, 262144),
            "LLVM 22",
            Long.MAX_VALUE,
            2,
            Duration.ofMillis(10));

    @ParameterizedTest
    @CsvSource({"../kernels, softmax, ea10308eff2445ef", "../kernels/ave, axpy_in_place, 4161f513f75e4f6d"})
    void resultsThatUsersHaveStoredStayCurrent(Path project, String name, String key) {
        Kernel kernel = Project.load(project).kernel(name);
        Plan plan = new Plan(kernel.at(kernel.shapes().getFirst()), TARGET);
        assertThat(plan.candidate(plan.safeDefault()).key()).startsWith(key);
    }
}
