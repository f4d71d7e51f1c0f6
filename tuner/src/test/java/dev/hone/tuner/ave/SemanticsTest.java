package dev.hone.tuner.ave;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import dev.hone.frontend.simt.Geometry;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.simt.Launches;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each file under {@code ave/} prints what its {@code #=} comments say, which was worked out from the language's rules.
 * Its operands come from a parameter that is 1, so a run with that bound gives the same by constant folding.
 */
class SemanticsTest {
    private static final String MARKER = "#= ";

    @ParameterizedTest
    @CsvSource({
        "numbers, false",
        "numbers, true",
        "statements, false",
        "statements, true",
        "tensors, false",
        "tensors, true"
    })
    void printsTheMarkedValues(String name, boolean folds) throws IOException {
        String source = Resources.toString(Resources.getResource("ave/" + name + ".py"), StandardCharsets.UTF_8);
        Geometry geometry = Launches.geometry(1, 1);
        Launches launch = folds
                ? Launches.of(source, "kernel", Map.of("one", new Scalar.Int(1)), geometry)
                : Launches.of(
                        source, "kernel", Map.of(), geometry, new Tensor(TensorType.of(ElementType.I32), new byte[] {
                            1, 0, 0, 0
                        }));
        assertThat(launch.printed().lines())
                .containsExactlyElementsOf(source.lines()
                        .filter(line -> line.contains(MARKER))
                        .map(line -> line.substring(line.indexOf(MARKER) + MARKER.length()))
                        .toList());
    }
}
