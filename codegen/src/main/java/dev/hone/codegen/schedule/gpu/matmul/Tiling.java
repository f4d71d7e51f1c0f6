package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Everything that is settled about a tiled product.
 *
 * @param stages the slots of an operand that is copied asynchronously
 * @param asynchronous whether operands are, where they can be
 * @param group the rows of tiles that blocks go down before they go across
 * @param split the parts of K that are wanted
 */
record Tiling(
        Gpu gpu,
        long maxSharedBytes,
        MatmulOperands operands,
        MatmulUnit unit,
        TileShape shape,
        long stages,
        boolean asynchronous,
        boolean swizzled,
        long group,
        long split)
        implements MatmulMethod {
    /** With more, a thread's fragments and addresses would not fit beside them in 255 registers. */
    private static final long MAX_SUM_REGISTERS = 128;

    private static final long MAX_STAGED_REGISTERS = 40;
    /** Of 16 bytes each. A longer loop would not stay in the instruction cache. */
    private static final long MAX_SCALAR_PRODUCTS = 2048;

    record Side(TileSpread spread, boolean asynchronous, int busySlots) {}

    Side left() {
        return side(operands.left(), shape.rows());
    }

    Side right() {
        return side(operands.right(), shape.columns());
    }

    private Side side(MatmulOperand operand, long outer) {
        boolean alongK = unit.readsAlongK(operand);
        boolean turned = alongK != operand.alongK();
        boolean direct = asynchronous && operand.isCopiable(unit);
        SharedTile.Spacing spacing = switch (unit.kind()) {
            case SCALAR -> turned ? SharedTile.Spacing.PADDED : SharedTile.Spacing.DENSE;
            case MMA, MFMA -> swizzled ? SharedTile.Spacing.SWIZZLED : SharedTile.Spacing.PADDED;
            case WGMMA -> SharedTile.Spacing.PANELS;
        };
        int busy = unit.busySlots();
        long tiles = KRange.steps(operands.matmul().k(), shape.k(), parts()).max();
        long slots = tiles == 1 ? 1 : direct ? Math.clamp(stages, busy + 1, tiles + busy) : busy + 1;
        TileSpread spread = TileSpread.of(
                operand, new SharedTile(unit.element(), outer, shape.k(), alongK, spacing, slots), threads());
        // A copy cannot take its elements apart, so it turns a tile one at a time.
        return new Side(direct && turned ? spread.withWidth(1) : spread, direct, busy);
    }

    /** The nearest tiling that the registers and the shared memory can hold. */
    Tiling fitted() {
        long maxSums = MAX_SUM_REGISTERS * Integer.BYTES / unit.sum().bytes() * gpu.warp();
        Tiling tiling = with(shape.balanced(maxSums), stages);
        return tiling.smaller().map(Tiling::fitted).orElse(tiling);
    }

    /** Empty if it fits. */
    private Optional<Tiling> smaller() {
        boolean thins = shape.k() > unit.minK();
        Tiling thinner = with(shape.withK(shape.k() / 2), stages);
        if (thins && isTooLongInCode()) {
            return Optional.of(thinner);
        }
        if (sharedBytes() <= maxSharedBytes) {
            return Optional.empty();
        }
        if (stages > 3) {
            return Optional.of(with(shape, stages - 1));
        }
        return Optional.of(thins && ringBytes() > maxSharedBytes ? thinner : with(shape.halved(), stages));
    }

    private boolean isTooLongInCode() {
        long staged = Stream.of(left(), right())
                .filter(side -> !side.asynchronous)
                .mapToLong(side -> side.spread.registers())
                .sum();
        long products = shape.rows() * shape.columns() * shape.k() / threads();
        return staged > MAX_STAGED_REGISTERS
                || (unit.kind() == MatmulUnit.Kind.SCALAR && products > MAX_SCALAR_PRODUCTS);
    }

    private Tiling with(TileShape otherShape, long otherStages) {
        return new Tiling(
                gpu, maxSharedBytes, operands, unit, otherShape, otherStages, asynchronous, swizzled, group, split);
    }

    private long ringBytes() {
        return left().spread.tile().bytes() + right().spread.tile().bytes();
    }

    /** The sums leave through the memory of the rings. */
    long sharedBytes() {
        return Math.max(ringBytes(), EpilogueStore.minRows(shape) * EpilogueStore.pitch(this));
    }

    TileOrder order() {
        return new TileOrder(operands.matmul(), parts(), shape.rows(), shape.columns(), group);
    }

    @Override
    public long parts() {
        return KRange.parts(operands.matmul().k(), shape.k(), split);
    }

    @Override
    public long threads() {
        return shape.warpsDown() * shape.warpsAcross() * gpu.warp();
    }

    @Override
    public Extent blocks() {
        return order().count();
    }

    @Override
    public void write(Formulas formulas, Term block, ResultSink sink) {
        TiledMatmulKernel.write(formulas, block, this, sink);
    }
}
