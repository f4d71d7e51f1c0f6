package dev.hone.codegen.schedule.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Extent;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CpuOptionsTest {
    @Test
    void workPastALongAlwaysWakesTheThreads() {
        Extent side = Extent.of(new Extent.Symbol("T", 1, 1 << 22, 1 << 22, 1));

        assertThat(CpuOptions.parts(6, 1e18, side.times(side).times(side))).isEqualTo(Extent.of(6));
    }

    @ParameterizedTest
    @CsvSource({"2000, 100", "10000, 50", "100000, 8", "1e9, 1"})
    void aSmallCallWakesNoThread(double typicalWork, long firstShared) {
        Extent size = Extent.of(new Extent.Symbol("T", 1, 400, 100, 1));

        Extent parts = CpuOptions.parts(6, typicalWork, size.times(64));

        assertThat(parts.max()).isEqualTo(6);
        for (long call = 1; call <= 400; call++) {
            long value = call;
            assertThat(parts.at(_ -> value)).as("at T=%d", call).isEqualTo(call < firstShared ? 1 : 6);
        }
    }
}
