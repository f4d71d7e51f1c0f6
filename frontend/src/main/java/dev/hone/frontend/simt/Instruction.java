package dev.hone.frontend.simt;

import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A statement of one thread. A register is declared once, by {@code Declare}, as a result or as a counter. It is in
 * scope from there to the end of that list of instructions, and a counter in its loop's body.
 */
public sealed interface Instruction {
    default List<List<Instruction>> bodies() {
        return switch (this) {
            case If branch -> List.of(branch.whenTrue(), branch.whenFalse());
            case For loop -> List.of(loop.body());
            case While loop -> List.of(loop.body());
            case Declare _, Assign _, Load _, Store _, Barrier _, Call _, Print _, Publish _, Fail _ -> List.of();
        };
    }

    /** The same instruction, with each of its {@link #bodies} changed. */
    default Instruction withBodies(UnaryOperator<List<Instruction>> change) {
        return switch (this) {
            case If branch -> new If(branch.condition, change.apply(branch.whenTrue), change.apply(branch.whenFalse));
            case For loop -> new For(loop.counter, loop.start, loop.stop, loop.step, change.apply(loop.body));
            case While loop -> new While(loop.condition, change.apply(loop.body));
            case Declare _, Assign _, Load _, Store _, Barrier _, Call _, Print _, Publish _, Fail _ -> this;
        };
    }

    /** This one, and then all that it holds. */
    default Stream<Instruction> withNested() {
        return Stream.concat(
                Stream.of(this), bodies().stream().flatMap(List::stream).flatMap(Instruction::withNested));
    }

    /** Replaces each instruction that holds no others. */
    static List<Instruction> rewrite(List<Instruction> body, Function<Instruction, List<Instruction>> leaf) {
        List<Instruction> rewritten = new ArrayList<>();
        for (Instruction instruction : body) {
            if (instruction.bodies().isEmpty()) {
                rewritten.addAll(leaf.apply(instruction));
            } else {
                rewritten.add(instruction.withBodies(inner -> rewrite(inner, leaf)));
            }
        }
        return List.copyOf(rewritten);
    }

    record Declare(Register register, Term value) implements Instruction {}

    record Assign(Register register, Term value) implements Instruction {}

    /** Reads consecutive elements of one type, which is not bool, in one access. */
    record Load(List<Register> results, Address address, Span origin) implements Instruction {}

    /** Writes consecutive elements of one type, which is not bool, in one access. */
    record Store(List<Term> values, Address address, Span origin) implements Instruction {}

    /** The condition is a bool. */
    record If(Term condition, List<Instruction> whenTrue, List<Instruction> whenFalse) implements Instruction {}

    /**
     * Counts up in i64 while the counter is less than {@code stop}. The body assigns neither the counter nor a register
     * that the bounds read.
     */
    record For(Register counter, Term start, Term stop, Term step, List<Instruction> body) implements Instruction {}

    /** The condition, a bool, is read before each iteration. */
    record While(Register condition, List<Instruction> body) implements Instruction {}

    /** The block's threads meet, and see each other's earlier writes. */
    record Barrier(Span origin) implements Instruction {}

    /**
     * {@link Intrinsic} says what each part holds.
     *
     * @param source what a copy reads. Its {@code address} is what it writes
     */
    record Call(
            Intrinsic intrinsic,
            List<Register> results,
            List<Term> operands,
            List<Long> immediates,
            Optional<Address> address,
            Optional<Address> source,
            Span origin)
            implements Instruction {
        public Call(
                Intrinsic intrinsic,
                List<Register> results,
                List<Term> operands,
                List<Long> immediates,
                Optional<Address> address,
                Span origin) {
            this(intrinsic, results, operands, immediates, address, Optional.empty(), origin);
        }

        /** Both of its addresses, where it has them. */
        public Stream<Address> addresses() {
            return Stream.concat(address.stream(), source.stream());
        }
    }

    /** The format is C's, and fits the values. */
    record Print(String format, List<Term> values, Span origin) implements Instruction {}

    /**
     * For back ends. Fills an internal array, which has an element of the value's type for each thread index up to a
     * multiple of 64: with the value for each thread that is here, and with zero for all others. Every thread that is
     * here can read all of it afterward.
     */
    record Publish(Memory array, Term value) implements Instruction {}

    /**
     * For back ends. Fails the launch, which then ends soon. In the message, {@code {n}} stands for the n-th detail, an
     * i64.
     */
    record Fail(String message, List<Term> details, Span origin) implements Instruction {}
}
