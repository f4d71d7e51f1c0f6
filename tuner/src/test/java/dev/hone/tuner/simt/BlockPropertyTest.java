package dev.hone.tuner.simt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Random kernels with divergent branches, loops, exchanges and barriers give what an interpreter gives, in any number of lanes. */
class BlockPropertyTest {
    @Test
    @Tag(Seeds.TAG)
    void agreesWithTheInterpreter() {
        Seeds.forEach(40, BlockPropertyTest::compare);
    }

    private static void compare(long seed, Random random) {
        SimtKernel kernel = RandomKernel.of(seed);

        long outputs = 2
                * RandomKernel.SLOTS
                * kernel.geometry().threads()
                * kernel.geometry().blocks().fixed();
        Launches launches = new Launches(
                kernel,
                List.of(
                        Workshop.tensor(
                                TensorType.of(ElementType.I64, RandomKernel.INPUT), _ -> (double) random.nextInt()),
                        Workshop.tensor(TensorType.of(ElementType.I64, outputs), _ -> 0)));
        Map<String, String> configuration =
                Map.of("simt.lanes", Long.toString(1L << seed % 6), "simt.unroll", seed % 5 == 0 ? "512" : "1");
        List<Tensor> results = seed % 12 == 0 || seed % 24 == 13 ? launches.runChecked() : launches.run(configuration);
        assertThat(Arrays.mismatch(
                        results.getLast().bytes(),
                        Interpreter.run(kernel, launches.arguments()).getLast()))
                .as("the first byte that differs")
                .isEqualTo(-1);
    }
}
