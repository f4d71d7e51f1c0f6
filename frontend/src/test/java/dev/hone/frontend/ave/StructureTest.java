package dev.hone.frontend.ave;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.Source;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What back ends need of the form to be fast, and the calls that each builtin becomes. */
class StructureTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            if al.block_id(0) >= n: return | al.syncthreads() | x[0, 0] = 1;   If(Barrier Store1)
            for i in al.range(n): x[i, 0] = 1;                                 For(Store1)
            for i in al.range(n): |  if i == 3: continue |  x[i, 0] = 1;       For(If(Store1))
            for i in al.range(n): |  if i == 3: break |  x[i, 0] = 1;          While(If(Assign, Store1) Assign Assign)
            for i in al.range(n): |  if 1 > 2: break |  x[i, 0] = 1;           For(Store1)
            if 1 > 2: al.syncthreads() | else: x[0, 0] = 1;                    Store1
            x[n] = x[1];                                                       Load4 Store4
            x[0, 0] = x[n][1];                                                 Load1 Store1
            x[0, 0] = 1 if n > 0 and n < 9 else 2;                             Store1
            x[0, 0] = x[n, 0] if n < 4 else 2;                                 If(Load1 Assign, Assign) Store1
            """)
    void hasNoNeedlessInstructions(String lines, String outline) {
        SimtKernel kernel =
                Kernels.kernel("x: al.Tensor((4, 4), al.i32), n: al.i32", lines.replace(" | ", "\n"), Map.of());
        assertThat(outline(kernel.body())).isEqualTo(outline);
    }

    /** In builtins.py, a comment gives a call's intrinsic, its numbers of operands and results, and its immediates. */
    @Test
    void lowersEveryIntrinsic() {
        String text = Kernels.resource("builtins.py");
        List<Instruction.Call> calls = Kernels.specialize(
                        AveFile.parse(new Source("builtins.py", text)), "kernel", Map.of())
                .allInstructions()
                .filter(Instruction.Call.class::isInstance)
                .map(Instruction.Call.class::cast)
                .toList();
        assertThat(calls)
                .map(call -> "%s %d -> %d %s"
                        .formatted(
                                call.intrinsic(),
                                call.operands().size(),
                                call.results().size(),
                                call.immediates()))
                .isEqualTo(text.lines()
                        .filter(line -> line.contains("#= "))
                        .map(line -> line.substring(line.indexOf("#= ") + 3))
                        .toList());
        EnumSet<Intrinsic> onlyGenerated = EnumSet.of(
                Intrinsic.ACTIVE_LANES,
                Intrinsic.MMA_16X8X16_F16_F32,
                Intrinsic.MMA_16X8X16_BF16_F32,
                Intrinsic.COPY_ASYNC,
                Intrinsic.COMMIT_COPIES,
                Intrinsic.AWAIT_COPIES);
        onlyGenerated.addAll(EnumSet.range(Intrinsic.WGMMA_F16, Intrinsic.SYNC_CLUSTER));
        assertThat(calls).map(Instruction.Call::intrinsic).containsAll(EnumSet.complementOf(onlyGenerated));
    }

    /** Without declarations. A flag shows as its assignments. */
    private static String outline(List<Instruction> body) {
        return body.stream()
                .filter(instruction -> !(instruction instanceof Instruction.Declare))
                .map(instruction -> instruction.getClass().getSimpleName()
                        + switch (instruction) {
                            case Instruction.Load load ->
                                Integer.toString(load.results().size());
                            case Instruction.Store store ->
                                Integer.toString(store.values().size());
                            default ->
                                instruction.bodies().isEmpty()
                                        ? ""
                                        : instruction.bodies().stream()
                                                .filter(inner -> !inner.isEmpty())
                                                .map(StructureTest::outline)
                                                .collect(Collectors.joining(", ", "(", ")"));
                        })
                .collect(Collectors.joining(" "));
    }
}
