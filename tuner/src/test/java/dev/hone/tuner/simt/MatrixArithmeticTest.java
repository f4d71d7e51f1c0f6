package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.F16;
import static dev.hone.model.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.emulation.Emulation;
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
import java.util.Random;
import java.util.function.LongToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How each architecture's matrix cores round, in the emulation and in the driver's double, which share no code. */
class MatrixArithmeticTest {
    private static final int WARPS = 16;

    /**
     * Each result is 1 plus eight equal products of the factor and 2^-12, and is given in steps of 2^-23 from 1. An A100
     * drops a product under 2^-24, and an H100 one under 2^-25.
     */
    @ParameterizedTest
    @CsvSource({
        "SM_80, 0x1.8p-13, 0",
        "SM_90, 0x1.8p-13, 2",
        "SM_90, 0x1.8p-14, 0",
        "SM_89, 0x1.8p-12, 4",
        "SM_120, 0x1.8p-12, 6"
    })
    void tensorCoresCutEachProduct(Gpu gpu, double factor, int steps) throws ToolFailure {
        Launches launch = mma("16x8x8_f16_f32", 4, F32, _ -> factor, _ -> 0x1p-12, _ -> 1);

        assertThat(emulated(launch, gpu)).containsOnly(1 + steps * 0x1p-23).isEqualTo(interpreted(launch, gpu));
    }

    /** The products add up to three quarters of the last place. */
    @Test
    void tensorCoresRoundTheirSumTowardZero() throws ToolFailure {
        Launches launch = mma(
                "16x8x8_f16_f32",
                4,
                F32,
                index -> index % 2 == 0 && index / 4 % 4 < 3 ? -0x1p-13 : 0,
                _ -> 0x1p-12,
                _ -> -1);

        assertThat(emulated(launch, Gpu.SM_90)).containsOnly(-1).isEqualTo(interpreted(launch, Gpu.SM_90));
    }

    /** The exponents vary widely, and a few values are zero, subnormal or not finite. */
    @ParameterizedTest
    @CsvSource({
        "SM_80, 16x8x8_f16_f32, 4, F32",
        "SM_90, 16x8x8_f16_f32, 4, F32",
        "SM_80, 16x8x16_f16_f16, 8, F16",
        "SM_90, 16x8x16_f16_f16, 8, F16"
    })
    void theTwoModelsAgreeInEveryBit(Gpu gpu, String name, int elementsOfA, ElementType sum) throws ToolFailure {
        Random random = new Random(1);
        LongToDoubleFunction any = _ -> switch (random.nextInt(1000)) {
            case 0 -> Double.NaN;
            case 1, 2 -> Double.NEGATIVE_INFINITY;
            default -> Math.scalb(random.nextGaussian(), random.nextInt(-26, 5));
        };
        Launches launch = mma(name, elementsOfA, sum, any, any, any);

        assertThat(emulated(launch, gpu)).isEqualTo(interpreted(launch, gpu));
    }

    /** Each result is the sum of 16 products of the factor and 1024. */
    @ParameterizedTest
    @CsvSource({
        "GFX90A, F16, 0x1p-15, 0",
        "GFX90A, F16, 0x1p-14, 1",
        "GFX942, F16, 0x1p-15, 0.5",
        "GFX90A, BF16, 0x1p-127, 0",
        "GFX90A, BF16, 0x1p-15, 0.5",
        "GFX942, BF16, 0x1p-127, 0x1p-113"
    })
    void onlyGfx90aFlushesSubnormalOperands(Gpu gpu, ElementType type, double factor, double sum) {
        Launches launch = new Sketch(64)
                .with("a", TensorType.of(type, 64, 4), _ -> factor)
                .with("b", TensorType.of(type, 64, 4), _ -> 1024)
                .with("c", TensorType.of(F32, 64, 4), _ -> 0)
                .add("c[tid] = al.amdgpu.mfma_16x16x16_%s_f32(%s, %s, c[tid])"
                        .formatted(type, words("a[tid]", 4), words("b[tid]", 4)))
                .launch();

        assertThat(emulated(launch, gpu)).containsOnly(sum);
    }

    private static Launches mma(
            String name,
            int elementsOfA,
            ElementType sum,
            LongToDoubleFunction a,
            LongToDoubleFunction b,
            LongToDoubleFunction c) {
        return new Sketch(32 * WARPS)
                .with("a", TensorType.of(F16, 32 * WARPS, elementsOfA), a)
                .with("b", TensorType.of(F16, 32 * WARPS, elementsOfA / 2), b)
                .with("c", TensorType.of(sum, 32 * WARPS, 4), c)
                .add("c[tid] = al.nvvm.mma_%s(%s, %s, c[tid])"
                        .formatted(name, words("a[tid]", elementsOfA), words("b[tid]", elementsOfA / 2)))
                .launch();
    }

    private static String words(String row, int halves) {
        return "al.view(%s, al.Tensor((%d,), al.i32))".formatted(row, halves / 2);
    }

    private static double[] emulated(Launches launch, Gpu gpu) {
        Launch bound = new GpuBatch(List.of(launch)).pipeline().launches().getFirst();
        Launches expanded = new Launches(Emulation.expand(bound, gpu.matrixArithmetic()), launch.arguments());
        return Workshop.values(expanded.run().getLast());
    }

    private static double[] interpreted(Launches launch, Gpu gpu) throws ToolFailure {
        Pipeline pipeline = new GpuBatch(List.of(launch)).pipeline();
        Code code = GpuEmitter.emit(pipeline, gpu).code();
        String ptx = new GpuCompiler(Workshop.TOOLCHAIN, gpu).assembly(code);
        List<Tensor> outputs = DriverDouble.run(ptx, code, pipeline.signature(), launch.arguments())
                .outputs();
        return Workshop.values(outputs.getLast());
    }
}
