package dev.hone.tuner.simt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.project.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The kernels in {@code kernels/ave}, each in its first variant. */
class GpuExamplesTest {
    private static final Project EXAMPLES = Project.load(Path.of("../kernels/ave"));

    @TempDir
    Path directory;

    /** The vendor's own matmul comes last. On small integers, only the softmax rounds. */
    private static List<Launches> launches(String matmul) {
        Random random = new Random(1);
        return Stream.of("softmax_shuffle", "axpy_in_place", "to_column_major", "gemm_bf16", matmul)
                .map(name -> {
                    Kernel kernel = EXAMPLES.kernel(name);
                    Instance instance = kernel.at(kernel.shapes().getFirst());
                    SimtProgram program =
                            (SimtProgram) instance.program(instance.variants().getFirst());
                    return new Launches(
                            program.kernel(),
                            program.signature().all().stream()
                                    .map(type -> Workshop.tensor(type, _ -> random.nextInt(1, 8)))
                                    .toList());
                })
                .toList();
    }

    @Test
    void assembleForNvidia() throws IOException, ToolFailure {
        List<String> listings = listings("gemm_mma", Gpu.SM_80);

        assertThat(listings.getFirst()).contains("shfl.sync").doesNotContain("vote");
        assertThat(listings.get(3)).contains("ld.global.nc.v4.b32", "st.shared.v4.b32");
        assertThat(listings.getLast()).contains("ldmatrix", "mma.sync");
        assertThat(listings).noneMatch(listing -> listing.contains(".local"));
    }

    @Test
    void linkForAmd() throws IOException, ToolFailure {
        List<String> listings = listings("gemm_mfma", Gpu.GFX942);

        assertThat(listings.getFirst()).contains("ds_bpermute_b32");
        assertThat(listings.get(3)).contains("global_load_dwordx4", "ds_write_b128");
        assertThat(listings.getLast()).contains("buffer_load_dword", "v_mfma_f32_32x32x8");
        assertThat(listings).noneMatch(listing -> listing.contains("scratch_"));
    }

    private List<String> listings(String matmul, Gpu gpu) throws IOException, ToolFailure {
        return GpuImages.listings(new GpuBatch(launches(matmul)).emit(gpu).code(), gpu, directory);
    }

    @Test
    void thePtxGivesWhatTheCpuGives() throws ToolFailure {
        List<Launches> launches = launches("gemm_mma");

        GpuBatch.Results results = new GpuBatch(launches).run();

        for (Launches launch : launches) {
            double tolerance = launch.equals(launches.getFirst()) ? 1e-6 : 0;
            int slot = launch.arguments().size()
                    - (launch.arguments().getLast().type().isScalar() ? 2 : 1);
            Tensor output = launch.arguments().get(slot);
            double[] expected = Workshop.values(
                    launch.run(Map.of("simt.lanes", "1", "simt.unroll", "1")).get(slot));
            double[] actual = Workshop.values(results.after(output));
            assertThat(expected).isNotEqualTo(Workshop.values(output));
            assertThat(IntStream.range(0, expected.length)
                            .filter(index ->
                                    !(Math.abs(actual[index] - expected[index]) <= tolerance * expected[index]))
                            .limit(3))
                    .as("the elements that differ in example %d", launches.indexOf(launch))
                    .isEmpty();
        }
    }
}
