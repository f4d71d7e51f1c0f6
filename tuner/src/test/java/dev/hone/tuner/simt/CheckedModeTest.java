package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.I32;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import dev.hone.frontend.simt.Geometry;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each case in {@code checked.txt} is a kernel's statements, and then what checked mode says of them. They run in 3 x 2
 * blocks of 32 x 2 threads, and count their lines from 10.
 */
class CheckedModeTest {
    private static final String VERDICT = "\n=> ";

    static List<String> cases() throws IOException {
        return List.of(Resources.toString(Resources.getResource("ave/checked.txt"), StandardCharsets.UTF_8)
                .strip()
                .split("\n\n"));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void reportsTheFirstFaultOrNone(String text) {
        int verdict = text.indexOf(VERDICT);
        Sketch sketch = new Sketch(Geometry.of(List.of(3L, 2L, 1L), List.of(32L, 2L, 1L)))
                .with("x", TensorType.of(I32, 383), index -> index + 1)
                .with("out", TensorType.of(I32, 384), _ -> 0)
                .add("""
                        block = al.convert(al.block_id(0) + 3 * al.block_id(1), al.i32)
                        own = 64 * block + tid
                        tile = al.make_shared((64,), al.i32)
                        few = al.make_local((4,), al.i32)
                        """)
                .add(text.substring(0, verdict));
        assertThat(sketch.launch().fault().orElse("no fault"))
                .as(text)
                .isEqualTo(text.substring(verdict + VERDICT.length()));
    }
}
