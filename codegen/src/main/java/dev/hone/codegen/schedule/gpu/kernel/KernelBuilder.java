package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.FUSED_MULTIPLY_ADD;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;

import dev.hone.codegen.simt.InstructionWriter;
import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Collects the instructions of one launch. Each instruction is placed at the step that is being lowered. */
public final class KernelBuilder extends InstructionWriter {
    public static final Term TRUE = Term.of(BOOL, 1);

    private record SharedArray(int ordinal, long bytes) {}

    private final Gpu gpu;
    private final LaunchParameters bindings;
    private final Map<SharedArray, Memory> sharedArrays = new HashMap<>();

    private Span origin = Span.NOWHERE;
    private int arraysInSection;

    KernelBuilder(Gpu gpu, LaunchParameters bindings) {
        this.gpu = gpu;
        this.bindings = bindings;
    }

    public Gpu gpu() {
        return gpu;
    }

    @Override
    public Span origin() {
        return origin;
    }

    /** A term that is cheap to read again. A variable is returned as it is, and so follows later assignments. */
    public Term let(Term term) {
        return term instanceof Term.Apply ? variable(term) : term;
    }

    public void addProduct(Register sum, Term left, Term right) {
        assign(
                sum,
                sum.type().isFloat()
                        ? left.apply(FUSED_MULTIPLY_ADD, right, sum)
                        : sum.plus(left.apply(MULTIPLY, right)));
    }

    public static Term both(Term left, Term right) {
        return left.equals(TRUE) ? right : right.equals(TRUE) ? left : left.apply(AND, right);
    }

    public static Term orZero(Term condition, Term value) {
        return condition.equals(TRUE) ? value : condition.apply(SELECT, value, Term.of(value.type(), 0));
    }

    public void barrier() {
        emit(new Instruction.Barrier(origin));
    }

    /** Fails the call unless a condition holds. The thread may run on, so the caller must give it a harmless value. */
    public void require(Term condition, String otherwise) {
        when(condition.not(), () -> fail(otherwise));
    }

    /** Aligned for the widest access. */
    public Memory shared(String name, long bytes) {
        return shared(name, bytes, Gpu.ALIGNMENT);
    }

    public Memory shared(String name, long bytes, long alignment) {
        return sharedArrays.computeIfAbsent(
                new SharedArray(arraysInSection++, bytes),
                _ -> new Memory(name, Memory.Space.SHARED, bytes, alignment));
    }

    /** The value of the thread whose index differs in the bits of {@code mask}. The whole warp must be here. */
    public Term shuffleXor(Term value, int mask) {
        Term word = value.type().bytes() < Integer.BYTES && !value.type().isFloat() ? value.to(I32) : value;
        Register result = new Register("result", word.type());
        List<Term> operands = List.of(word, Term.of(I32, mask), Term.of(I32, gpu.warp()));
        call(Intrinsic.SHUFFLE_XOR, List.of(result), operands, List.of());
        return result.to(value.type());
    }

    public void call(Intrinsic intrinsic, List<Register> results, List<Term> operands, List<Long> immediates) {
        emit(new Instruction.Call(intrinsic, results, operands, immediates, Optional.empty(), origin));
    }

    /** Of an element of a buffer. A scalar parameter has no address. */
    public Address address(GlobalBuffer buffer, Term position) {
        Address start = bindings.start(buffer);

        return new Address(
                start.memory(),
                Indices.sum(Indices.product(position, buffer.stored().bytes()), start.offset()));
    }

    /** Gives the launch a {@link dev.hone.model.TensorMap} that starts at an element of a buffer, and returns its number. */
    public int tensorMap(GlobalBuffer buffer, Extent start, List<Extent> sizes, List<Extent> strides) {
        return bindings.addMap(buffer, start.times(buffer.stored().bytes()), sizes, strides);
    }

    /** Consecutive elements in one access, as they are stored. */
    public List<Term> read(GlobalBuffer buffer, Term position, int count) {
        return bindings.scalar(buffer)
                .map(List::of)
                .orElseGet(() -> load(address(buffer, position), buffer.stored(), count));
    }

    public Term readScalar(GlobalBuffer buffer) {
        return read(buffer, Indices.of(0), 1).getFirst();
    }

    /** An element of a buffer of integers, as an i64 that is clamped to an extent. */
    Term index(GlobalBuffer integers, Term position, Extent extent) {
        return let(Indices.atMost(read(integers, position, 1).getFirst().to(I64), extent.minus(1)));
    }

    /**
     * Emits what one block does for one step. The sections of a launch share their shared memory.
     *
     * @return whether this one uses any
     */
    boolean section(Span step, Runnable body) {
        origin = step;
        arraysInSection = 0;
        body.run();
        return arraysInSection > 0;
    }

    /** Makes all that has been emitted depend on a condition. */
    void guard(Supplier<Term> condition) {
        List<Instruction> guarded = take();
        when(condition.get(), () -> guarded.forEach(this::emit));
    }

    Launch finish(Extent blocks, int threads) {
        return bindings.launch(
                new Geometry(List.of(blocks, Extent.ONE, Extent.ONE), List.of((long) threads, 1L, 1L)), take());
    }
}
