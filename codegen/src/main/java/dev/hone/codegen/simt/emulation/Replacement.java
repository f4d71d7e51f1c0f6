package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.AND;

import dev.hone.codegen.simt.InstructionWriter;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.List;

/** One call, and the instructions that take its place as they are written. */
final class Replacement extends InstructionWriter {
    static final int WARP = 32;
    static final int WAVE = 64;
    static final Term THREAD = new Term.ThreadIndex();

    private final Instruction.Call call;
    private final long paddedThreads;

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

    @Override
    public Span origin() {
        return call.origin();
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
        emit(new Instruction.Declare(result, value.to(result.type())));
    }

    void results(List<? extends Term> values) {
        for (int index = 0; index < values.size(); index++) {
            result(index, values.get(index));
        }
    }

    CompileException refusal(String message, String help) {
        return new CompileException(Diagnostic.error(call.origin(), message, help));
    }

    Term load(ElementType type, Address address) {
        return load(address, type, 1).getFirst();
    }

    void store(Term value, Address address) {
        store(address, List.of(value));
    }

    Published publish(Term value) {
        Memory array = new Memory(
                "lanes", Memory.Space.INTERNAL, paddedThreads * value.type().bytes(), 64);
        emit(new Instruction.Publish(array, value));
        return new Published(array, value.type());
    }

    Term read(Published values, Term thread) {
        return load(values.type(), Address.of(values.array(), values.type(), thread));
    }
}
