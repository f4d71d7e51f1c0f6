package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.BF16;
import static dev.hone.model.ElementType.F16;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I16;
import static dev.hone.model.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Matrix products and transfers, lane for lane, in blocks of two warps or waves. The layouts are those of NVIDIA's PTX
 * manual and AMD's matrix instruction calculator, in the direction from a matrix's element to its lane.
 */
class MatrixIntrinsicsTest {
    /** Each layout takes a row and a column, and gives {@code lane * elements per lane + element}. */
    record Product(
            String name,
            int lanes,
            int m,
            int n,
            int k,
            ElementType input,
            ElementType sum,
            IntBinaryOperator a,
            IntBinaryOperator b,
            IntBinaryOperator c) {
        @Override
        public String toString() {
            return name;
        }
    }

    static List<Product> products() {
        IntBinaryOperator sums = (i, j) -> (i % 8 * 4 + j / 2) * 4 + i / 8 * 2 + j % 2;
        return List.of(
                new Product(
                        "nvvm.mma_16x8x8_f16_f32",
                        32,
                        16,
                        8,
                        8,
                        F16,
                        F32,
                        sums,
                        (k, j) -> (j * 4 + k / 2) * 2 + k % 2,
                        sums),
                new Product(
                        "nvvm.mma_16x8x16_f16_f16",
                        32,
                        16,
                        8,
                        16,
                        F16,
                        F16,
                        (i, k) -> (i % 8 * 4 + k % 8 / 2) * 8 + k / 8 * 4 + i / 8 * 2 + k % 2,
                        (k, j) -> (j * 4 + k % 8 / 2) * 4 + k / 8 * 2 + k % 2,
                        sums),
                mfma("mfma_16x16x16_f16_f32", 16, 16, F16),
                mfma("mfma_16x16x16_bf16_f32", 16, 16, BF16),
                mfma("mfma_16x16x32_fp8_fp8", 16, 32, U8),
                mfma("mfma_32x32x8_bf16_f32", 32, 8, BF16));
    }

    private static Product mfma(String name, int size, int depth, ElementType input) {
        int each = size * depth / 64;
        IntBinaryOperator a = (i, k) -> (size * (k / each) + i) * each + k % each;
        IntBinaryOperator c = size == 16
                ? (i, j) -> (16 * (i / 4) + j) * 4 + i % 4
                : (i, j) -> (32 * (i / 4) % 64 + j) * 16 + 4 * (i / 8) + i % 4;
        return new Product("amdgpu." + name, 64, size, size, depth, input, F32, a, (k, j) -> a.applyAsInt(j, k), c);
    }

    /** The factors are small integers, so every order of summation is exact. */
    @ParameterizedTest
    @MethodSource("products")
    void everyLaneGetsItsElementsOfTheProduct(Product p) {
        Random random = new Random(1);
        int[] a = random.ints(2L * p.m * p.k, -7, 8).toArray();
        int[] b = random.ints(2L * p.k * p.n, -7, 8).toArray();
        int[] c = random.ints(2L * p.m * p.n, -99, 100).toArray();
        int threads = 2 * p.lanes;
        double[] actual = new Sketch(threads)
                .with("a", TensorType.of(p.input, threads, a.length / threads), index -> stored(p, a[(int) index]))
                .with("b", TensorType.of(p.input, threads, b.length / threads), index -> stored(p, b[(int) index]))
                .with("c", TensorType.of(p.sum, threads, c.length / threads), index -> c[(int) index])
                .add("c[tid] = al.%s(%s, %s, c[tid])"
                        .formatted(p.name, words("a", p, a.length / threads), words("b", p, b.length / threads)))
                .run()
                .all("c");

        double[] expected = Arrays.stream(c).asDoubleStream().toArray();
        for (int group = 0; group < 2; group++) {
            for (int i = 0; i < p.m; i++) {
                for (int j = 0; j < p.n; j++) {
                    for (int k = 0; k < p.k; k++) {
                        expected[group * p.m * p.n + p.c.applyAsInt(i, j)] +=
                                a[group * p.m * p.k + p.a.applyAsInt(i, k)]
                                        * b[group * p.k * p.n + p.b.applyAsInt(k, j)];
                    }
                }
            }
        }
        assertThat(actual).isEqualTo(expected);
    }

    private static double stored(Product product, int value) {
        return product.input == U8 ? ByteFloats.E4M3.encode(value) : value;
    }

    private static String words(String name, Product product, int elements) {
        return "al.view(%s[tid], al.Tensor((%d,), al.i32))".formatted(name, elements * product.input.bytes() / 4);
    }

    /** Each of the 256 codes is multiplied by 1, in a column of its own, since a NaN would spread. */
    @Test
    void anFp8ProductReadsEveryCode() {
        double[] sums = new Sketch(Launches.geometry(16, 64))
                .with("c", TensorType.of(F32, 16, 64, 4), _ -> 0)
                .add("""
                        a = al.full((2,), 0, al.i32)
                        b = al.full((2,), 0, al.i32)
                        if tid < 16:
                            a[0] = 0x40
                            b[0] = 16 * al.block_id(0) + tid
                        c[al.block_id(0), tid] = al.amdgpu.mfma_f32_16x16x32_fp8_fp8(a, b, c[al.block_id(0), tid])
                        """)
                .run()
                .all("c");
        assertThat(sums)
                .isEqualTo(
                        Sketch.table(sums.length, index -> ByteFloats.E4M3.decode(index / 256 * 16 + index / 4 % 16)));
    }

    /** Each thread names its own row of a shared array, in a scrambled order. The variants are x1, x2 and x4. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void matricesMoveBetweenRowsAndLanes(boolean transposes) {
        Sketch sketch = new Sketch(64)
                .with("x", TensorType.of(I16, 64, 8), index -> -1 - index)
                .with("loaded", TensorType.of(I16, 3, 64, 8), _ -> 0)
                .with("stored", TensorType.of(I16, 3, 64, 8), _ -> 0)
                .add("""
                        rows = al.make_shared((64, 8), al.i16, 16)
                        own = al.subview(rows, (tid * 5 % 64, 0), (8, 8), (1, 1))
                        x_words = al.view(x, al.Tensor((64, 4), al.i32))
                        loaded_words = al.view(loaded, al.Tensor((3, 64, 4), al.i32))
                        """);
        for (int variant = 0; variant < 3; variant++) {
            int count = 1 << variant;
            sketch.add("""
                    rows[tid] = x[tid]
                    al.syncthreads()
                    loaded_words[VARIANT, tid, 0] = al.nvvm.ldmatrix_NAME(own)
                    al.syncthreads()
                    al.nvvm.stmatrix_NAME(own, WORDS)
                    al.syncthreads()
                    stored[VARIANT, tid] = rows[tid]
                    """.replace("VARIANT", Integer.toString(variant))
                    .replace("NAME", "m8n8_x" + count + "_b16" + (transposes ? "_trans" : ""))
                    .replace(
                            "WORDS",
                            count == 1
                                    ? "x_words[tid, 0]"
                                    : "al.view(x_words, al.i32, al.make_layout((64, %d), (4, 1)))[tid]"
                                            .formatted(count)));
        }
        Sketch.Results results = sketch.run();

        for (int variant = 0; variant < 3; variant++) {
            double[] loaded = new double[512];
            double[] stored = Sketch.table(512, index -> -1 - index);
            for (int giver = 0; giver < 64; giver++) {
                int matrix = giver % 32 / 8;
                for (int column = 0; column < 8 && matrix < 1 << variant; column++) {
                    int across = transposes ? column : giver % 8;
                    int along = transposes ? giver % 8 : column;
                    int inLane = (giver / 32 * 32 + 4 * across + along / 2) * 8 + 2 * matrix + along % 2;
                    int inRows = giver * 5 % 64 * 8 + column;
                    loaded[inLane] = -1 - inRows;
                    stored[inRows] = -1 - inLane;
                }
            }
            assertThat(results.row("loaded", variant))
                    .as("ldmatrix x%d", 1 << variant)
                    .isEqualTo(loaded);
            assertThat(results.row("stored", variant))
                    .as("stmatrix x%d", 1 << variant)
                    .isEqualTo(stored);
        }
    }
}
