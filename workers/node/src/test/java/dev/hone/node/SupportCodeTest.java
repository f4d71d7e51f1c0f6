package dev.hone.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Toolchain;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupportCodeTest {
    @ParameterizedTest
    @CsvSource({"amd64, znver3, clflush", "aarch64, neoverse-n1, civac"})
    void flushesOnEachArchitecture(String architecture, String model, String instruction, @TempDir Path directory)
            throws Exception {
        Compiler compiler = new Compiler(Toolchain.find(System.getenv()), directory);
        assertThat(compiler.assembly(Supervisor.supportCode(architecture), model))
                .contains(instruction);
    }
}
