package dev.hone.codegen.mlir;

import dev.hone.model.Extent;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** An address of scalars of one type. No access assumes more than one element's alignment. */
public record Pointer(Ir ir, Ssa address, Type element) {
    /** Up to this stride, loading the elements between too is faster than a gather. */
    private static final int DENSE_STRIDE = 4;

    /** Reserves elements on the stack, once for the whole function. */
    public static Pointer onStack(Ir ir, Type element, long count) {
        String operation = "llvm.alloca %s x %s : (i64) -> !llvm.ptr".formatted(ir.constant(count), element);
        return new Pointer(ir, ir.assignAtEntry(Type.POINTER, operation), element);
    }

    /** Stores addresses on the stack, as an array. */
    public static Pointer table(Ir ir, List<Ssa> addresses) {
        Pointer table = onStack(ir, Type.POINTER, addresses.size());
        for (int index = 0; index < addresses.size(); index++) {
            table.plus(index).store(addresses.get(index));
        }
        return table;
    }

    public Pointer as(Type other) {
        return new Pointer(ir, address, other);
    }

    public Pointer plus(long elements) {
        return elements == 0 ? this : plus(ir.constant(elements));
    }

    public Pointer plus(Extent elements) {
        return elements.is(0) ? this : plus(ir.evaluate(elements));
    }

    public Pointer plus(Ssa elements) {
        return new Pointer(ir, offset(elements), element);
    }

    private Ssa offset(Ssa elements) {
        Type type = elements.type().of(Type.POINTER);
        return ir.assign(
                type,
                "llvm.getelementptr %s[%s] : (!llvm.ptr, %s) -> %s, %s"
                        .formatted(address, elements, elements.type(), type, element));
    }

    public Ssa load() {
        return load(1, 1);
    }

    /** Consecutive elements, as scalars. */
    public List<Ssa> loadEach(int count) {
        return IntStream.range(0, count).mapToObj(index -> plus(index).load()).toList();
    }

    /** Loads the first {@code active} lanes. The others are zero, and their memory is not touched. */
    public Ssa load(int lanes, int active) {
        Type type = element.withLanes(lanes);
        return active == lanes
                ? ir.assign(
                        type, "llvm.load %s {alignment = %d} : !llvm.ptr -> %s".formatted(address, alignment(), type))
                : load(ir.mask(lanes, active));
    }

    /** Likewise for any number of lanes from none to all. */
    public Ssa load(int lanes, Extent active) {
        if (active.isFixed()) {
            return load(lanes, (int) active.fixed());
        }
        if (lanes == 1) {
            return ir.pick(ir.mask(1, active), this::load, () -> ir.constant(element, 0));
        }
        return ir.module().masks(element) ? load(ir.mask(lanes, active)) : new PartialVectors(this, active).load(lanes);
    }

    public Ssa load(Ssa mask) {
        return masked("load", address, mask);
    }

    /** Loads the lanes in which a mask is true, each from its own offset in bytes. */
    public Ssa gather(Ssa offsets, Ssa mask) {
        return masked("gather", as(Type.I8).offset(offsets), mask);
    }

    public Ssa load(int lanes, int active, long stride) {
        return load(lanes, Extent.of(active), Extent.of(stride));
    }

    /** Like {@link #load(int, Extent)}, with lanes that lie {@code stride} elements apart. */
    public Ssa load(int lanes, Extent active, Extent stride) {
        if (stride.is(1) || active.max() <= 1) {
            return load(lanes, active);
        }
        if (stride.is(0)) {
            return ir.broadcast(load(1, active.atMost(Extent.ONE)), lanes);
        }
        if (!stride.isFixed()) {
            // Offsets of 32 bits take half as many instructions to gather.
            boolean narrow = Math.max(stride.max(), -stride.min()) <= Integer.MAX_VALUE / lanes;
            Ssa offsets = ir.multiply(ir.ramp((narrow ? Type.I32 : Type.I64).withLanes(lanes), lane -> lane), stride);
            return masked("gather", offset(offsets), ir.mask(lanes, active));
        }
        long step = stride.fixed();
        if (step < 0 && active.isFixed()) {
            int count = (int) active.fixed();
            return shuffled(
                    plus(step * (count - 1)).load(lanes, count, -step),
                    lanes,
                    lane -> lane < count ? count - 1 - lane : lane);
        }
        if (Math.abs(step) <= DENSE_STRIDE) {
            int distance = (int) Math.abs(step);
            int all = lanes * distance;
            Extent span = active.minus(1).times(distance).plus(1).atLeast(Extent.ZERO);
            if (step > 0) {
                return shuffled(load(all, span), lanes, lane -> lane * distance);
            }
            if (ir.module().masks(element)) {
                Ssa last = ir.compare("slt", ir.ramp(Type.I32.withLanes(all), lane -> all - 1 - lane), span);
                return shuffled(plus(1 - all).load(last), lanes, lane -> all - 1 - lane * distance);
            }
        }
        Ssa addresses = offset(ir.ramp(Type.I64.withLanes(lanes), lane -> lane * step));
        return masked("gather", addresses, ir.mask(lanes, active));
    }

    private Ssa shuffled(Ssa vector, int lanes, IntUnaryOperator source) {
        return ir.shuffle(
                vector, vector, IntStream.range(0, lanes).map(source).boxed().toList());
    }

    private Ssa masked(String access, Ssa from, Ssa mask) {
        Type type = mask.type().of(element);
        List<Ssa> operands = List.of(from, mask, ir.constant(type, 0));
        return ir.assign(
                type,
                "llvm.intr.masked.%s %s {alignment = %d : i32} : (%s) -> %s"
                        .formatted(access, Ssa.names(operands), alignment(), Ssa.types(operands), type));
    }

    public void store(Ssa value) {
        store(value, value.type().lanes());
    }

    public void store(Ssa value, int active) {
        Type type = value.type();
        if (active == type.lanes()) {
            ir.line("llvm.store %s, %s {alignment = %d} : %s, !llvm.ptr".formatted(value, address, alignment(), type));
        } else if (active == 1) {
            // On x86, LLVM 22 turns a masked store of one truncated lane into a store of the untruncated lane.
            store(ir.extract(value, 0));
        } else {
            store(value, ir.mask(type.lanes(), active));
        }
    }

    /** Stores any number of the first lanes, from none to all. */
    public void store(Ssa value, Extent active) {
        int lanes = value.type().lanes();
        if (active.isFixed()) {
            store(value, (int) active.fixed());
        } else if (lanes == 1) {
            ir.when(ir.mask(1, active), () -> store(value));
        } else if (!ir.module().masks(element)) {
            new PartialVectors(this, active).store(value);
        } else if (element.isFloat() || element.bits() == Long.SIZE || active.min() > 1) {
            store(value, ir.mask(lanes, active));
        } else {
            // LLVM may work out that one lane is active, and would then make the same mistake.
            ir.branch(
                    ir.compare("eq", ir.evaluate(active), 1),
                    () -> store(value, 1),
                    () -> store(value, ir.mask(lanes, active)));
        }
    }

    /** Stores past the caches, at an address with some alignment in bytes. {@link Ir#fence} must follow. */
    public void stream(Ssa value, int alignment) {
        ir.line("llvm.store %s, %s {alignment = %d, nontemporal} : %s, !llvm.ptr"
                .formatted(value, address, alignment, value.type()));
    }

    public void store(Ssa value, Ssa mask) {
        storeMasked("store", value, address, mask);
    }

    /** The counterpart of {@link #gather}. Of lanes that share an offset, the last wins. */
    public void scatter(Ssa value, Ssa offsets, Ssa mask) {
        storeMasked("scatter", value, as(Type.I8).offset(offsets), mask);
    }

    private void storeMasked(String access, Ssa value, Ssa to, Ssa mask) {
        ir.line("llvm.intr.masked.%s %s, %s, %s {alignment = %d : i32} : %s, %s into %s"
                .formatted(access, value, to, mask, alignment(), value.type(), mask.type(), to.type()));
    }

    /** Atomically stores a value and returns the one before. */
    public Ssa exchange(Ssa value) {
        return ir.assign(
                element, "llvm.atomicrmw xchg %s, %s acq_rel : !llvm.ptr, %s".formatted(address, value, element));
    }

    /** Starts to bring this address's cache line near. The address need not be valid. */
    public void prefetch() {
        ir.line("\"llvm.intr.prefetch\"(%s) <{cache = 1 : i32, hint = 3 : i32, rw = 0 : i32}> : (!llvm.ptr) -> ()"
                .formatted(address));
    }

    private int alignment() {
        return element.bits() / 8;
    }
}
