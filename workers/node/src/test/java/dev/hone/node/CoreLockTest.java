package dev.hone.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CoreLockTest {
    @TempDir
    Path directory;

    /** Holds a lock until its input ends. */
    static void main(String[] arguments) throws IOException {
        try (CoreLock _ = CoreLock.acquire(() -> Path.of(arguments[0]), true)) {
            System.out.println("held");
            System.in.readAllBytes();
        }
    }

    private static CompletableFuture<Void> take(Path file, boolean shared) {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        CoreLock.acquire(() -> file, shared).close();
                    } catch (IOException error) {
                        throw new UncheckedIOException(error);
                    }
                },
                work -> Thread.ofPlatform().daemon().start(work));
    }

    @Test
    void aLivingHolderIsWaitedForAndASuspendedOneIsNot() throws Exception {
        Path core = directory.resolve("core0");
        Process holder = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        CoreLockTest.class.getName(),
                        core.toString())
                .start();
        try {
            assertThat(holder.inputReader().readLine()).isEqualTo("held");
            assertThat(take(core, true)).succeedsWithin(Duration.ofMinutes(1));
            assertThat(take(directory.resolve("core1"), false)).succeedsWithin(Duration.ofMinutes(1));
            CoreWaits waits = new CoreWaits();
            assertThat(waits.notice()).isEmpty();
            CompletableFuture<Void> timing = take(core, false);
            Thread.sleep(Duration.ofSeconds(5));
            assertThat(timing).isNotDone();
            assertThat(CoreWaits.isWaiting()).isTrue();
            assertThat(waits.notice())
                    .get()
                    .asString()
                    .startsWith("waiting for cores that another Hone process is using");
            assertThat(waits.notice()).isEmpty();

            new ProcessBuilder("sh", "-c", "kill -STOP " + holder.pid()).start().waitFor();
            assertThat(timing).succeedsWithin(Duration.ofMinutes(1));
            assertThat(CoreWaits.isWaiting()).isFalse();
        } finally {
            holder.destroyForcibly();
        }
    }
}
