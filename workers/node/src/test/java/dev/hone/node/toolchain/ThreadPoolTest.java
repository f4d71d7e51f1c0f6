package dev.hone.node.toolchain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the scenarios of {@code pool-host.c}, which pretends to have any number of CPUs and runs out of threads on demand. */
class ThreadPoolTest {
    private static final Toolchain TOOLCHAIN = Toolchain.find(System.getenv());

    @TempDir
    static Path directory;

    @BeforeAll
    static void build() throws Exception {
        ThreadPool.object(TOOLCHAIN, directory);
        Files.write(
                directory.resolve("host.c"),
                Resources.toByteArray(Resources.getResource(ThreadPoolTest.class, "pool-host.c")));
        assertThat(run("gcc -fopenmp host.c thread-pool.o -lm -o with-regions")).isEmpty();
        assertThat(run("gcc host.c thread-pool.o -lgomp -lm -o without-regions"))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            ./without-regions callers
            OMP_WAIT_POLICY=passive ./without-regions callers
            ./without-regions limits
            OMP_NUM_THREADS=2 ./without-regions two_at_most
            OMP_THREAD_LIMIT=2 ./without-regions two_at_most
            ./with-regions nested
            ./with-regions shortages
            ./with-regions state
            ./without-regions retirement
            ./with-regions shares
            ./without-regions stays_with_the_pool
            ./with-regions no_room_to_share
            OMP_STACKSIZE=100000000G ./with-regions stays_with_the_pool
            """)
    void runsEachPartOnceOnTheThreadsThatTheHostAllows(String command) throws Exception {
        assertThat(run("env OMP_NUM_THREADS=4 " + command)).isEqualTo("done\n");
    }

    @Test
    void followsOpenMpsPlacesUntilTheCallerMoves() throws Exception {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "needs two cores");
        assertThat(run("env OMP_NUM_THREADS=2 OMP_PLACES=threads OMP_PROC_BIND=close ./with-regions places"))
                .isEqualTo("done\n");
    }

    @ParameterizedTest
    @CsvSource({"x86_64-unknown-linux-gnu, pause", "aarch64-unknown-linux-gnu, isb"})
    void compilesForEachArchitecture(String triple, String spin) throws Exception {
        assertThat(TOOLCHAIN.run(ThreadPool.llvm(triple), List.of(List.of("llc", "-mtriple=" + triple))))
                .contains("\t" + spin + "\n");
    }

    private static String run(String command) throws Exception {
        Path output = Files.createTempFile(directory, "output", ".txt");
        ProcessBuilder builder = new ProcessBuilder(Splitter.on(' ').splitToList(command))
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment().keySet().removeIf(name -> name.contains("OMP_"));
        Process process = builder.start();
        try {
            assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("it ends").isTrue();
            assertThat(process.exitValue()).as(Files.readString(output)).isZero();
            return Files.readString(output);
        } finally {
            process.destroyForcibly();
        }
    }
}
