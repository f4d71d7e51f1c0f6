package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.simt.Intrinsic;
import java.util.List;

/** {@code al.nvvm}. */
final class NvidiaBuiltins {
    private NvidiaBuiltins() {}

    static void addTo(Builtins table) {
        addMatmul(table, "mma_16x8x16_f16_f16", Intrinsic.MMA_16X8X16_F16_F16, 4, ScalarType.F16);
        addMatmul(table, "mma_16x8x8_f16_f32", Intrinsic.MMA_16X8X8_F16_F32, 2, ScalarType.F32);
        for (int count : List.of(1, 2, 4)) {
            for (boolean transposes : List.of(false, true)) {
                String variant = "matrix_m8n8_x" + count + "_b16" + (transposes ? "_trans" : "");
                table.add(
                        "al.nvvm.ld" + variant,
                        "tile",
                        call -> transfer(call, Intrinsic.LOAD_MATRIX, transposes)
                                .giving(count, ScalarType.I32));
                table.add(
                        "al.nvvm.st" + variant,
                        "tile, words",
                        call -> transfer(call, Intrinsic.STORE_MATRIX, transposes)
                                .with(call.words(1, count))
                                .givingNothing());
            }
        }
    }

    private static void addMatmul(Builtins table, String name, Intrinsic intrinsic, int wordsOfA, ScalarType sums) {
        table.add(
                "al.nvvm." + name,
                "a, b, c",
                call -> call.emit(intrinsic)
                        .with(call.words(0, wordsOfA, ScalarType.F16))
                        .with(call.words(1, wordsOfA / 2, ScalarType.F16))
                        .with(call.elements(2, 4, sums))
                        .giving(4, sums));
    }

    private static IntrinsicCall transfer(BuiltinCall call, Intrinsic intrinsic, boolean transposes) {
        AveValue.Tensor tile = call.sharedTensor(0);
        if (tile.element().bytes() != 2
                || !tile.layout().isStatic()
                || !tile.layout().shape().equals(List.of(8L, 8L))) {
            throw call.get(0)
                    .mismatch(
                            "a tensor of 8 x 8 16-bit elements",
                            "cut one out with `al.subview`, which may extend past the tensor");
        }
        DiagnosticSink report = call.context().report();
        if (transposes) {
            report.warn(call.span(), "`_trans` transposes here, but upstream Ave ignores it");
        } else if (intrinsic == Intrinsic.STORE_MATRIX) {
            report.warn(call.span(), "this stores the words here, but upstream Ave swaps the operands of `stmatrix`");
        }
        return call.emit(intrinsic).immediate(transposes ? 1 : 0).at(tile.address());
    }
}
