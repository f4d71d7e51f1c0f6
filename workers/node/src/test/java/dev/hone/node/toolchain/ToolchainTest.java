package dev.hone.node.toolchain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.HoneException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ToolchainTest {
    @TempDir
    Path unsuffixed;

    @TempDir
    Path other;

    @BeforeEach
    void wrapTheRealPrograms() throws IOException {
        Toolchain real = Toolchain.find(System.getenv());
        for (String name : Toolchain.PROGRAMS) {
            program(unsuffixed.resolve(name), "exec '%s' \"$@\"".formatted(real.path(name)));
        }
    }

    @Test
    void passesOverAnotherReleaseThatIsEarlierOnThePath() throws IOException {
        for (String name : Toolchain.PROGRAMS) {
            program(other.resolve(name), "echo Debian LLVM version 14.0.6");
        }
        Toolchain found = Toolchain.find(Map.of("PATH", other + ":" + unsuffixed));
        assertThat(Toolchain.PROGRAMS)
                .allSatisfy(name -> assertThat(found.path(name)).hasParentRaw(unsuffixed));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            llc      | echo LLVM version 23.1.0                 | is of LLVM 23.
            mlir-opt | echo LLVM version 21.1.8                 | is of LLVM 21.
            ld.lld   | echo Ubuntu LLD 18.1.3                   | is of LLVM 18.
            opt      | echo 22.1                                | is not LLVM's.
            opt      | echo libLLVM.so is missing >&2; exit 127 | does not run: opt: libLLVM.so is missing
            """)
    void refusesAnyProgramOfAnotherReleaseAndSaysWhich(String name, String script, String reason) throws IOException {
        Path file = unsuffixed.resolve(name);

        program(file, script);
        assertThatThrownBy(() -> Toolchain.find(Map.of("HONE_LLVM", unsuffixed.toString())))
                .isInstanceOf(HoneException.class)
                .hasMessageContaining("there is no %s of LLVM 22 in HONE_LLVM", name)
                .hasMessageEndingWith(file + " " + reason + "\n" + Toolchain.INSTALL_HINT);
    }

    private static void program(Path file, String script) throws IOException {
        Files.writeString(file, "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }
}
