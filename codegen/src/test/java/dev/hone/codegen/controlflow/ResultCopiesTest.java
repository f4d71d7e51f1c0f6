package dev.hone.codegen.controlflow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ResultCopiesTest {
    /** A stage that is cut out of a function may end with that function's copy of a 16-bit result. */
    @Test
    void aCopyOfACopyIsAValueOfItsOwn() {
        Graph graph = TensorFile.parse(new Source("f.tensor", "func f(x: bf16[4]) -> bf16[4] { return x + x }"))
                .specialize("f", Map.of());
        assertThat(ResultCopies.add(ResultCopies.add(graph)).body().allSteps().flatMap(step -> step.results().stream()))
                .hasSize(3)
                .doesNotHaveDuplicates();
    }
}
