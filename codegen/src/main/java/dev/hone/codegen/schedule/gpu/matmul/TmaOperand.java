package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.TensorMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * An operand as a strided tensor, which the TMA can copy. Its axes are the matrix's two, and one for each other term
 * of its position, such as a counter of the batch or an index that is read at run time.
 *
 * @param axes with the contiguous one first
 */
record TmaOperand(MatmulOperand operand, Load load, List<Axis> axes) {
    private static final long MAX_STRIDE_BYTES = (1L << 40) - 1;

    /** Leaves room for the coordinates of tiles past the end, which are i32. */
    private static final long MAX_SIZE = 1 << 30;

    /** The stride is in bytes. */
    record Axis(Index.Atom atom, Extent size, Extent stride) {}

    /** Empty unless it is only loaded, as the type that is multiplied, from lines that are aligned and do not overlap. */
    static Optional<TmaOperand> of(MatmulOperand operand, Extent k, ElementType element) {
        if (!operand.loaded().equals(Optional.of(element))
                || !(operand.formula().terms().getLast() instanceof Load load)
                || load.outside().isPresent()) {
            return Optional.empty();
        }
        List<Integer> loops = List.of(operand.kLoop(), operand.outerLoop());
        List<Axis> matrix = new ArrayList<>();
        List<Axis> others = new ArrayList<>();
        load.position().terms().forEach((atom, coefficient) -> {
            Extent stride = coefficient.times(element.bytes());
            if (atom instanceof Index.Counter counter && loops.contains(counter.loop())) {
                Axis axis = new Axis(atom, counter.loop() == operand.kLoop() ? k : operand.extent(), stride);
                matrix.add((counter.loop() == operand.kLoop()) == operand.alongK() ? 0 : matrix.size(), axis);
            } else {
                others.add(new Axis(atom, atom.extent(), stride));
            }
        });
        List<Axis> axes = new ArrayList<>(matrix);
        axes.addAll(others);
        boolean suits = matrix.size() == 2
                && axes.size() <= TensorMap.MAX_RANK
                && others.stream().noneMatch(axis -> loops.stream().anyMatch(Index.of(axis.atom)::uses))
                && load.position().constant().times(element.bytes()).isMultipleOf(Gpu.ALIGNMENT)
                && matrix.getFirst().stride.is(element.bytes())
                && axes.stream().allMatch(axis -> axis.size.min() > 0 && axis.size.max() <= MAX_SIZE)
                && axes.stream()
                        .skip(1)
                        .allMatch(axis -> axis.stride.isMultipleOf(Gpu.ALIGNMENT)
                                && axis.stride.max() <= MAX_STRIDE_BYTES
                                && matrix.getFirst().size.times(element.bytes()).isAtMost(axis.stride));
        return suits ? Optional.of(new TmaOperand(operand, load, List.copyOf(axes))) : Optional.empty();
    }

    /**
     * Has a warp start to copy one tile.
     *
     * @param counters of its first element
     * @param barrier the offset of the mbarrier that counts its bytes
     * @param blocks of the cluster that all want this tile, and so take turns at its panels
     */
    void copy(Formulas formulas, List<Term> counters, SharedTile.Slot slot, Term barrier, int blocks) {
        KernelBuilder kernel = formulas.kernel();
        GlobalBuffer buffer = formulas.sources().apply(load.source());
        List<Extent> sizes = axes.stream().map(Axis::size).toList();
        List<Extent> strides = axes.stream().skip(1).map(Axis::stride).toList();
        Extent start = load.position().constant();
        long map = kernel.tensorMap(buffer, start, sizes, strides);
        List<Term> corner = axes.stream()
                .map(axis -> kernel.let(formulas.evaluate(Index.of(axis.atom), counters)))
                .toList();
        int outer = operand.alongK() ? 1 : 0;
        for (long panel = 0; panel < slot.tile().outer() / TensorMap.PANEL; panel++) {
            List<Term> operands = new ArrayList<>(corner);
            operands.set(outer, corner.get(outer).plus(panel * TensorMap.PANEL));
            operands.addFirst(barrier);
            sizes.forEach(size -> operands.add(Indices.of(size)));
            strides.forEach(stride -> operands.add(Indices.of(stride)));
            kernel.emit(new Instruction.Call(
                    Intrinsic.COPY_PANEL,
                    List.of(),
                    operands,
                    List.of(map, (long) axes.size(), (long) blocks, panel % blocks),
                    Optional.of(new Address(
                            slot.start().memory(), slot.start().offset().plus(panel * TensorMap.PANEL_BYTES))),
                    Optional.of(kernel.address(buffer, Indices.of(start))),
                    kernel.origin()));
        }
    }
}
