package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChecksumsTest {
    @ParameterizedTest
    @ValueSource(strings = {BundleManifest.FILE_NAME, "kernels.so", Checksums.FILE_NAME})
    void aBundleThatIsDamagedOnTheNodeIsNotMeasured(String name, @TempDir Path bundle) throws IOException {
        Files.writeString(bundle.resolve(BundleManifest.FILE_NAME), "contents");
        Files.writeString(bundle.resolve("kernels.so"), "code");
        Checksums.write(bundle, List.of("kernels.so"));
        Checksums.verify(bundle);

        Path file = bundle.resolve(name);
        byte[] whole = Files.readAllBytes(file);
        Files.write(file, Arrays.copyOf(whole, whole.length - 2));
        assertThatThrownBy(() -> new BundleSession(bundle, bundle.resolve("results.jsonl"), Map.of(), _ -> {}))
                .hasMessageContaining(file + " is damaged");
    }
}
