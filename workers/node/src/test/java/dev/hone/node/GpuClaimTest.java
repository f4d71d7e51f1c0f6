package dev.hone.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Gpu;
import dev.hone.runner.driver.Card;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;

class GpuClaimTest {
    @Test
    void aClaimWhoseFileWasClearedIsTakenAgain() throws IOException {
        Card.Limits limits = new Card.Limits(1, 1, List.of(), List.of());
        Card card = new Card(
                Gpu.Vendor.CUDA, 0, "test-" + ProcessHandle.current().pid(), "0", "card", "sm_80", 1, 1, 1, limits);
        try (GpuClaim first = GpuClaim.of(card).orElseThrow()) {
            assertThat(first.renewed()).isSameAs(first);
            Files.delete(first.file());
            try (GpuClaim second = first.renewed()) {
                assertThat(second.file()).exists().hasParent(UserDirectory.find());
                assertThat(GpuClaim.of(card)).isEmpty();
                Files.delete(second.file());
            }
        }
    }
}
