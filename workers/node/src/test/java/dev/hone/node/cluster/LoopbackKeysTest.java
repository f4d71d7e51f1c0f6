package dev.hone.node.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.HoneException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoopbackKeysTest {
    @TempDir
    Path directory;

    @Test
    void thoseWhoStartTogetherGetOneSet() throws Exception {
        int count = 4;
        CyclicBarrier start = new CyclicBarrier(count);
        Callable<String> load = () -> {
            start.await();
            LoopbackKeys.load(directory);
            return Files.readString(directory.resolve("keys").resolve(Certificates.KEY));
        };
        try (ExecutorService threads = Executors.newFixedThreadPool(count)) {
            List<Future<String>> seen = threads.invokeAll(Collections.nCopies(count, load));
            assertThat(seen.stream().map(Future::resultNow).distinct()).hasSize(1);
        }
        assertThat(directory.toFile().list()).containsExactly("keys");
    }

    @ParameterizedTest
    @CsvSource({"keys, rwxrwx---", "keys/node.key, rw-r-----", "keys/authority.pem, rw-----w-"})
    void keysThatOthersCouldReadOrWriteAreRefused(String file, String mode) throws IOException {
        LoopbackKeys.load(directory);
        Files.setPosixFilePermissions(directory.resolve(file), PosixFilePermissions.fromString(mode));
        assertRefused(directory.resolve(file) + " is not private");
    }

    @Test
    void aLinkToOtherKeysIsRefused() throws IOException {
        Certificates.create(directory.resolve("elsewhere"));
        Files.createSymbolicLink(directory.resolve("keys"), directory.resolve("elsewhere"));
        assertRefused("is not private");
    }

    @Test
    void anIncompleteSetIsNamedAndAnEmptiedOneIsMadeAgain() throws IOException {
        LoopbackKeys.load(directory);
        for (String file : Certificates.FILES) {
            Files.delete(directory.resolve("keys").resolve(file));
        }
        LoopbackKeys.load(directory);
        Files.delete(directory.resolve("keys").resolve(Certificates.KEY));
        assertRefused("cannot use the keys");
    }

    private void assertRefused(String reason) {
        assertThatThrownBy(() -> LoopbackKeys.load(directory))
                .isInstanceOf(HoneException.class)
                .hasMessageContainingAll(reason, "Remove " + directory.resolve("keys"));
    }
}
