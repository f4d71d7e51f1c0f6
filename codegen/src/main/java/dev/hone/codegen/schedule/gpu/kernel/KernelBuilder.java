package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.FUSED_MULTIPLY_ADD;
import static dev.hone.frontend.scalar.ScalarOp.LESS_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U64;
import static dev.hone.model.ElementType.U8;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Collects the instructions of one launch. Each instruction is placed at the step that is being lowered. */
public final class KernelBuilder {
    public static final Term TRUE = Term.of(BOOL, 1);

    private record SharedArray(int ordinal, long bytes) {}

    private final Gpu gpu;
    private final LaunchParameters bindings;
    private final Map<SharedArray, Memory> sharedArrays = new HashMap<>();

    private List<Instruction> current = new ArrayList<>();
    private Span origin = Span.NOWHERE;
    private int arraysInSection;

    KernelBuilder(Gpu gpu, LaunchParameters bindings) {
        this.gpu = gpu;
        this.bindings = bindings;
    }

    public Gpu gpu() {
        return gpu;
    }

    public Span origin() {
        return origin;
    }

    public void emit(Instruction instruction) {
        current.add(instruction);
    }

    /** A term that is cheap to read again. A variable is returned as it is, and so follows later assignments. */
    public Term let(Term term) {
        return term instanceof Term.Apply ? variable(term) : term;
    }

    public Register variable(Term initial) {
        Register register = new Register("value", initial.type());
        emit(new Instruction.Declare(register, initial));
        return register;
    }

    public void assign(Register variable, Term value) {
        emit(new Instruction.Assign(variable, value));
    }

    public void addProduct(Register sum, Term left, Term right) {
        assign(
                sum,
                sum.type().isFloat()
                        ? left.apply(FUSED_MULTIPLY_ADD, right, sum)
                        : sum.plus(left.apply(MULTIPLY, right)));
    }

    public void when(Term condition, Runnable body) {
        branch(condition, body, () -> {});
    }

    public void branch(Term condition, Runnable whenTrue, Runnable whenFalse) {
        if (condition instanceof Term.Constant constant) {
            (constant.bits() != 0 ? whenTrue : whenFalse).run();
        } else {
            emit(new Instruction.If(condition, collect(whenTrue), collect(whenFalse)));
        }
    }

    /** Whether two bools both hold. */
    public static Term both(Term left, Term right) {
        return left.equals(TRUE) ? right : right.equals(TRUE) ? left : left.apply(AND, right);
    }

    public static Term orZero(Term condition, Term value) {
        return condition.equals(TRUE) ? value : condition.apply(SELECT, value, Term.of(value.type(), 0));
    }

    public void loop(Term start, Term stop, long step, Consumer<Term> body) {
        Register counter = new Register("counter", I64);
        emit(new Instruction.For(counter, start, stop, Indices.of(step), collect(() -> body.accept(counter))));
    }

    /** Counts from 0. */
    public void loop(long count, Consumer<Term> body) {
        if (count == 1) {
            body.accept(Indices.of(0));
        } else if (count > 1) {
            loop(Indices.of(0), Indices.of(count), 1, body);
        }
    }

    public void barrier() {
        emit(new Instruction.Barrier(origin));
    }

    /** Fails the call unless a condition holds. The thread may run on, so the caller must give it a harmless value. */
    public void require(Term condition, String otherwise) {
        when(condition.not(), () -> emit(new Instruction.Fail(otherwise, List.of(), origin)));
    }

    /** Aligned for the widest access. */
    public Memory shared(String name, long bytes) {
        return sharedArrays.computeIfAbsent(
                new SharedArray(arraysInSection++, bytes),
                _ -> new Memory(name, Memory.Space.SHARED, bytes, Gpu.ALIGNMENT));
    }

    /** One access, which must be aligned to its size. */
    public List<Term> load(Address address, ElementType type, int count) {
        List<Register> results = Stream.generate(() -> new Register("loaded", type == BOOL ? U8 : type))
                .limit(count)
                .toList();
        emit(new Instruction.Load(results, address, origin));
        return results.stream().map(result -> result.to(type)).toList();
    }

    /** One access, which must be aligned to its size. */
    public void store(Address address, List<? extends Term> values) {
        emit(new Instruction.Store(
                values.stream()
                        .map(value -> value.type() == BOOL ? value.to(U8) : value)
                        .toList(),
                address,
                origin));
    }

    /** The value of the thread whose index differs in the bits of {@code mask}. The whole warp must be here. */
    public Term shuffleXor(Term value, int mask) {
        Term word = value.type().bytes() < Integer.BYTES && !value.type().isFloat() ? value.to(I32) : value;
        return call(Intrinsic.SHUFFLE_XOR, word, Term.of(I32, mask), Term.of(I32, gpu.warp()))
                .to(value.type());
    }

    /** Of an intrinsic whose one result has the type of its first operand. */
    Term call(Intrinsic intrinsic, Term... operands) {
        Register result = new Register("result", operands[0].type());
        emit(new Instruction.Call(intrinsic, List.of(result), List.of(operands), List.of(), Optional.empty(), origin));
        return result;
    }

    /** Of an element of a buffer. A scalar parameter has no address. */
    public Address address(GlobalBuffer buffer, Term position) {
        Address start = bindings.start(buffer);

        return new Address(
                start.memory(),
                Indices.sum(Indices.product(position, buffer.stored().bytes()), start.offset()));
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

    /** The index, or 0 if it is out of range, in which case the call fails. */
    Term checked(IndexCheck check, GlobalBuffer scalar) {
        Term index = readScalar(scalar);
        if (index instanceof Term.Constant known && known.bits() >= 0 && known.bits() <= check.last()) {
            return index;
        }
        Term inRange = let(index.to(U64).apply(LESS_EQUAL, check.last()));
        require(inRange, check.fault());
        return let(orZero(inRange, index));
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
        List<Instruction> guarded = List.copyOf(current);
        current = new ArrayList<>();
        when(condition.get(), () -> current.addAll(guarded));
    }

    Launch finish(long blocks, int threads) {
        return bindings.launch(
                new Geometry(List.of(blocks, 1L, 1L), List.of((long) threads, 1L, 1L)), List.copyOf(current));
    }

    private List<Instruction> collect(Runnable body) {
        List<Instruction> outer = current;
        current = new ArrayList<>();
        body.run();
        List<Instruction> inner = List.copyOf(current);
        current = outer;
        return inner;
    }
}
