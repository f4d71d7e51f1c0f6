package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.reference.References;
import dev.hone.model.Code;
import dev.hone.model.CpuCode;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Reference;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.runner.Reply;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.program.TensorProgram;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TiledMatmulTest {
    /**
     * The shapes have more blocks than threads, blocks that overlap, partial tiles, and sums with up to two levels of blocks.
     * An operand that is computed has all of an f64's bits, so its products are not exact.
     */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            f32[5, 197, 131] | f32[5, 131, 259] | f32[5, 197, 259] | a
            f32[67, 1283]    | f32[1283, 71]    | f32[67, 71]      | a / 3
            f32[7, 65839]    | f32[65839, 11]   | f32[7, 11]       | a
            f32[1, 2048]     | f32[2048, 2051]  | f32[1, 2051]     | a
            f32[4099, 1031]  | f32[1031, 1]     | f32[4099, 1]     | a
            f64[3, 67, 130]  | f64[3, 130, 171] | f64[3, 67, 171]  | a
            f64[67, 1283]    | f64[1283, 71]    | f64[67, 71]      | a
            f16[67, 1283]    | f16[1283, 71]    | f16[67, 71]      | a
            bf16[197, 131]   | bf16[131, 259]   | bf16[197, 259]   | a
            i8[197, 131]     | i8[131, 259]     | i32[197, 259]    | a
            u16[67, 1283]    | u16[1283, 71]    | u16[67, 71]      | a
            i64[197, 131]    | i64[131, 259]    | i64[197, 259]    | a
            """)
    void tilesGiveTheBitsOfPlainLoops(String left, String right, String result, String operand) {
        TensorProgram program = new TensorProgram(Workshop.graph(
                "func f(a: %s, b: %s) -> %s { return matmul(%s, b) }".formatted(left, right, result, operand)));
        Reference tiled = (Reference) program.ownOracle(GpuDevice.anyOf(Gpu.SM_90));
        assertThat(tiled.kernels()).allMatch(code -> code.mlir().contains("vector.broadcast"));
        assertPlainBits(program, tiled);
    }

    /** Compares both of a reference's kernels with the plainest loops, on random inputs. An i64 scalar is 1. */
    static void assertPlainBits(TensorProgram program, Reference reference) {
        SplittableRandom random = new SplittableRandom(1);
        List<Tensor> inputs = new ArrayList<>();
        for (TensorType input : program.signature().inputs()) {
            inputs.add(Workshop.tensor(
                    input,
                    _ -> input.element().isFloat() ? random.nextGaussian() : input.isScalar() ? 1 : random.nextInt()));
        }
        List<TensorType> outputs = program.signature().outputs();
        assertThat(run(reference.plain(), inputs, outputs))
                .isEqualTo(run(References.plain(program.graph()).code(), inputs, outputs));

        List<TensorType> wide = outputs.stream()
                .map(output -> output.element().isFloat() ? output.withElement(ElementType.F64) : output)
                .toList();
        List<ByteBuffer> expected =
                run(References.plain(program.graph(), Precision.WIDE).code(), inputs, wide);
        inputs.add(Workshop.tensor(TensorType.of(ElementType.I64), _ -> 0));
        assertThat(run(reference.wide(), inputs, wide)).isEqualTo(expected);
    }

    @Test
    void onlyAGpusReferenceHasThreads() {
        TensorProgram program =
                new TensorProgram(Workshop.graph("func f(a: f32[512, 512]) -> f32[512, 512] { return matmul(a, a) }"));
        assertThat(program.ownOracle(GpuDevice.anyOf(Gpu.SM_90)).kernels())
                .allMatch(code -> ((CpuCode) code).usesThreads());
        assertThat(program.ownOracle(Workshop.CPU).kernels())
                .allMatch(code -> code.mlir().contains("vector.broadcast") && !((CpuCode) code).usesThreads());
    }

    private static List<ByteBuffer> run(Code code, List<Tensor> inputs, List<TensorType> outputs) {
        Reply.Ran ran = Workshop.MACHINE.run(code, inputs, outputs, List.of(), _ -> {});
        assertThat(ran.status()).isZero();
        return ran.outputs().stream()
                .map(output -> ByteBuffer.wrap(output.bytes()))
                .toList();
    }
}
