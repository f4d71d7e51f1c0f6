package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.model.ElementType.I64;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One call, and the instructions that take its place as they are written. */
final class Replacement {
    static final int WARP = 32;
    static final int WAVE = 64;
    static final Term THREAD = new Term.ThreadIndex();

    private final Instruction.Call call;
    private final long paddedThreads;
    private List<Instruction> current = new ArrayList<>();

    /** What each thread published, and zero for a thread that is inactive or does not exist. */
    record Published(Memory array, ElementType type) {}

    Replacement(Instruction.Call call, Geometry geometry) {
        this.call = call;
        this.paddedThreads = Math.ceilDiv(geometry.threads(), WAVE) * WAVE;
    }

    /** The thread's position in its run of {@code size} threads, which is a power of two. */
    static Term lane(int size) {
        return THREAD.apply(AND, size - 1);
    }

    /** The thread that starts that run. */
    static Term first(int size) {
        return THREAD.apply(AND, -size);
    }

    List<Instruction> instructions() {
        return List.copyOf(current);
    }

    List<Term> operands() {
        return call.operands();
    }

    Term operand(int index) {
        return call.operands().get(index);
    }

    long immediate(int index) {
        return call.immediates().get(index);
    }

    Address address() {
        return call.address().orElseThrow();
    }

    /** Some bytes past the call's address. */
    Address address(Term bytes) {
        return new Address(address().memory(), address().offset().plus(bytes));
    }

    Address source() {
        return call.source().orElseThrow();
    }

    int resultCount() {
        return call.results().size();
    }

    /** Converts the value to the result's type. Not for use inside a branch or a loop, where its scope would end. */
    void result(int index, Term value) {
        Register result = call.results().get(index);
        current.add(new Instruction.Declare(result, value.to(result.type())));
    }

    void results(List<? extends Term> values) {
        for (int index = 0; index < values.size(); index++) {
            result(index, values.get(index));
        }
    }

    CompileException refusal(String message, String help) {
        return new CompileException(Diagnostic.error(call.origin(), message, help));
    }

    Register let(Term value) {
        Register register = new Register("emulated", value.type());
        current.add(new Instruction.Declare(register, value));
        return register;
    }

    void assign(Register register, Term value) {
        current.add(new Instruction.Assign(register, value));
    }

    Register load(ElementType type, Address address) {
        return load(type, 1, address).getFirst();
    }

    List<Register> load(ElementType type, int count, Address address) {
        List<Register> registers =
                Stream.generate(() -> new Register("loaded", type)).limit(count).toList();
        current.add(new Instruction.Load(registers, address, call.origin()));
        return registers;
    }

    void store(Term value, Address address) {
        store(List.of(value), address);
    }

    void store(List<? extends Term> values, Address address) {
        current.add(new Instruction.Store(List.copyOf(values), address, call.origin()));
    }

    Published publish(Term value) {
        Memory array = new Memory(
                "lanes", Memory.Space.INTERNAL, paddedThreads * value.type().bytes(), 64);
        current.add(new Instruction.Publish(array, value));
        return new Published(array, value.type());
    }

    Register read(Published values, Term thread) {
        return load(values.type(), Address.of(values.array(), values.type(), thread));
    }

    void fail(String message, Term... details) {
        current.add(new Instruction.Fail(message, List.of(details), call.origin()));
    }

    void when(Term condition, Runnable body) {
        current.add(new Instruction.If(condition, nested(body), List.of()));
    }

    void loop(long count, Consumer<Term> body) {
        Register counter = new Register("step", I64);
        List<Instruction> steps = nested(() -> body.accept(counter));
        current.add(new Instruction.For(counter, Term.of(I64, 0), Term.of(I64, count), Term.of(I64, 1), steps));
    }

    void repeatWhile(Register condition, Runnable body) {
        current.add(new Instruction.While(condition, nested(body)));
    }

    private List<Instruction> nested(Runnable body) {
        List<Instruction> outer = current;
        current = new ArrayList<>();
        body.run();
        List<Instruction> inner = instructions();
        current = outer;
        return inner;
    }
}
