package dev.hone.tuner.matmul;

import static dev.hone.tuner.matmul.GpuMatmulTest.configuration;
import static dev.hone.tuner.matmul.GpuMatmulTest.matmul;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What matmuls compile to. Their PTX runs on the driver's test double, which shares no code with the emulation. */
class CompiledMatmulTest {
    private static final int LARGE = 4096;

    @Test
    void aLargeF32ProductHasWideSharedLoadsAndNoTensorCores() throws ToolFailure {
        assertThat(defaultAssembly("f32", Gpu.SM_90))
                .contains("fma.rn.f32", "ld.shared.v4", "st.global.v4", "cp.async.cg", "cp.async.wait_group")
                .doesNotContain("mma.sync", "ld.shared.b32", ".local");
    }

    @Test
    void aLargeBf16ProductUsesTheMatrixCores() throws ToolFailure {
        assertThat(assembly(
                        GpuEmitter.emit(lower(matmul("bf16", LARGE, LARGE, LARGE), Gpu.SM_90, "wgmma=true"), Gpu.SM_90)
                                .code(),
                        Gpu.SM_90))
                .contains(
                        ".target sm_90a",
                        "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16",
                        "cp.async.bulk.tensor.2d")
                .doesNotContain("ld.global", ".local");
        assertThat(defaultAssembly("bf16", Gpu.SM_100))
                .contains(".target sm_90\n")
                .contains("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", "ldmatrix.sync.aligned.m8n8.x4.trans")
                .contains("cp.async.cg", "st.global.v4")
                .doesNotContain("cp.async.ca", "ld.global", ".local");
        assertThat(defaultAssembly("bf16", Gpu.GFX942))
                .contains("v_mfma_f32_16x16x16_bf16", "ds_read_b128", "global_load_dwordx4")
                .contains(".vgpr_spill_count: 0");
    }

    /** The first two have the default tiles of a large product. Sums of so few small integers are exact in every type. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SM_90  | F32  | 130 | 132 | 36  | rows=128 columns=128 depth=8 warp_rows=64 warp_columns=64
            SM_90  | BF16 | 130 | 264 | 248 | rows=128 columns=256 depth=64 warp_rows=64 warp_columns=64 wgmma=false
            SM_90  | BF16 | 300 | 264 | 200 | rows=128 columns=256 wgmma=true stages=3 multicast=true blocks=4 split=1
            SM_90  | F16  | 70  | 72  | 324 | rows=64 columns=128 wgmma=true split=1
            SM_90  | F16  | 33  | 35  | 77  | depth=16 swizzle=false split=2
            SM_86  | F16  | 40  | 72  | 64  | depth=32
            SM_100 | F32  | 40  | 72  | 36  | split=2
            SM_120 | BF16 | 40  | 72  | 64  | depth=32
            """)
    void thePtxGivesTheProduct(Gpu gpu, ElementType type, int rows, int columns, int depth, String settings)
            throws ToolFailure {
        Random random = new Random(1);
        Tensor left = Workshop.tensor(TensorType.of(type, rows, depth), _ -> random.nextInt(-1, 2));
        Tensor right = Workshop.tensor(TensorType.of(type, depth, columns), _ -> random.nextInt(-1, 2));
        Pipeline pipeline = lower(matmul(type.name().toLowerCase(Locale.ROOT), rows, columns, depth), gpu, settings);
        Code code = GpuEmitter.emit(pipeline, gpu).code();

        DriverDouble.Ran ran = DriverDouble.run(assembly(code, gpu), code, pipeline.signature(), List.of(left, right));

        double[] a = Workshop.values(left);
        double[] b = Workshop.values(right);
        double[] expected = new double[rows * columns];
        for (int index = 0; index < expected.length; index++) {
            for (int k = 0; k < depth; k++) {
                expected[index] += a[index / columns * depth + k] * b[k * columns + index % columns];
            }
        }
        assertThat(Workshop.values(ran.outputs().getFirst())).isEqualTo(expected);
    }

    private static String defaultAssembly(String type, Gpu gpu) throws ToolFailure {
        return assembly(
                GpuEmitter.emit(lower(matmul(type, LARGE, LARGE, LARGE), gpu, ""), gpu)
                        .code(),
                gpu);
    }

    private static Pipeline lower(String source, Gpu gpu, String settings) {
        return new GpuScheduler(Workshop.graph(source), gpu).lower(configuration(settings));
    }

    private static String assembly(Code code, Gpu gpu) throws ToolFailure {
        return new GpuCompiler(Workshop.TOOLCHAIN, gpu).assembly(code);
    }
}
