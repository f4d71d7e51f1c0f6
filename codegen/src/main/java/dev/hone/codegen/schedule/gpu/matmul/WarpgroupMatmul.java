package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.model.ElementType.BF16;
import static dev.hone.model.ElementType.F32;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.TensorMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * NVIDIA's {@code wgmma}, with which four warps multiply 64 rows by all the tile's columns. It reads both operands from
 * shared memory, so a fragment is only an offset there. A product runs on until the next one has been started.
 */
final class WarpgroupMatmul implements WarpMatmul {
    static final int THREADS = 128;

    private final KernelBuilder kernel;
    private final WarpTile warp;
    private final Memory shared;
    private final List<Register> sums;

    WarpgroupMatmul(KernelBuilder kernel, WarpTile warp, Memory shared) {
        this.kernel = kernel;
        this.warp = warp;
        this.shared = shared;
        sums = kernel.zeroedVariables(F32, warp.columns() * STRIP / warp.lanes());
    }

    @Override
    public int step() {
        return TensorMap.PANEL;
    }

    @Override
    public Fragments load(SharedTile.Slot left, SharedTile.Slot right, long k) {
        Term panel = SplitOffset.ofThread(THREADS, warp.tiling().shape().rows() / TensorMap.PANEL);
        return new Fragments(
                List.of(kernel.let(left.start().offset().plus(panel.times(TensorMap.PANEL_BYTES)))),
                List.of(kernel.let(right.start().offset())));
    }

    @Override
    public void multiply(Fragments fragments) {
        MatmulOperands operands = warp.tiling().operands();
        update(
                warp.tiling().unit().element() == BF16 ? Intrinsic.WGMMA_BF16 : Intrinsic.WGMMA_F16,
                List.of(operands.left().alongK() ? 0L : 1L, operands.right().alongK() ? 0L : 1L),
                Optional.of(new Address(shared, fragments.left().getFirst())),
                Optional.of(new Address(shared, fragments.right().getFirst())));
    }

    @Override
    public void finish() {
        update(Intrinsic.AWAIT_WGMMA, List.of(), Optional.empty(), Optional.empty());
    }

    private void update(Intrinsic intrinsic, List<Long> immediates, Optional<Address> left, Optional<Address> right) {
        List<Register> results = Stream.generate(() -> new Register("sum", F32))
                .limit(sums.size())
                .toList();
        kernel.emit(
                new Instruction.Call(intrinsic, results, List.copyOf(sums), immediates, left, right, kernel.origin()));
        Streams.forEachPair(sums.stream(), results.stream(), kernel::assign);
    }

    @Override
    public List<Run> runs() {
        return MmaWarpMatmul.runs(warp, List.of(Lists.partition(sums, 4)));
    }
}
