package dev.hone.codegen.simt;

import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U8;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Collects instructions as they are written. Branches and loops take code that writes their bodies. */
public abstract class InstructionWriter {
    private List<Instruction> current = new ArrayList<>();

    /** Where in the source the next instruction is placed. */
    public abstract Span origin();

    public void emit(Instruction instruction) {
        current.add(instruction);
    }

    public Register variable(Term initial) {
        Register register = new Register("value", initial.type());
        emit(new Instruction.Declare(register, initial));
        return register;
    }

    public List<Register> zeroedVariables(ElementType type, long count) {
        return Stream.generate(() -> variable(Term.of(type, 0))).limit(count).toList();
    }

    public void assign(Register variable, Term value) {
        emit(new Instruction.Assign(variable, value));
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

    public void loop(Term start, Term stop, long step, Consumer<Term> body) {
        Register counter = new Register("counter", I64);
        emit(new Instruction.For(counter, start, stop, Term.of(I64, step), collect(() -> body.accept(counter))));
    }

    /** Counts from 0. */
    public void loop(long count, Consumer<Term> body) {
        loop(Extent.of(count), body);
    }

    public void loop(Extent count, Consumer<Term> body) {
        if (count.is(1)) {
            body.accept(Term.of(I64, 0));
        } else if (count.max() > 0) {
            loop(Term.of(I64, 0), Term.of(count), 1, body);
        }
    }

    public void repeatWhile(Register condition, Runnable body) {
        emit(new Instruction.While(condition, collect(body)));
    }

    /** Consecutive elements in one access, which on a GPU must be aligned to its size. */
    public List<Term> load(Address address, ElementType type, int count) {
        List<Register> results = Stream.generate(() -> new Register("loaded", type == BOOL ? U8 : type))
                .limit(count)
                .toList();
        emit(new Instruction.Load(results, address, origin()));
        return results.stream().map(result -> result.to(type)).toList();
    }

    /** The counterpart of {@link #load}. */
    public void store(Address address, List<? extends Term> values) {
        emit(new Instruction.Store(
                values.stream()
                        .map(value -> value.type() == BOOL ? value.to(U8) : value)
                        .toList(),
                address,
                origin()));
    }

    public void fail(String message, Term... details) {
        emit(new Instruction.Fail(message, List.of(details), origin()));
    }

    /** Removes what has been written so far. */
    public List<Instruction> take() {
        List<Instruction> written = List.copyOf(current);
        current = new ArrayList<>();
        return written;
    }

    private List<Instruction> collect(Runnable body) {
        List<Instruction> outer = current;
        current = new ArrayList<>();
        body.run();
        List<Instruction> inner = take();
        current = outer;
        return inner;
    }
}
