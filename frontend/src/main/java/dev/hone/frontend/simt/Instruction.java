package dev.hone.frontend.simt;

import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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

    /** The terms that it evaluates itself, and not through those that it holds. Likewise the next two. */
    default Stream<Term> terms() {
        List<Term> values = switch (this) {
            case Declare declare -> List.of(declare.value);
            case Assign assign -> List.of(assign.value);
            case Store store -> store.values;
            case If branch -> List.of(branch.condition);
            case For loop -> List.of(loop.start, loop.stop, loop.step);
            case While loop -> List.of(loop.condition);
            case Call call -> call.operands;
            case Print print -> print.values;
            case Publish publish -> List.of(publish.value);
            case Fail fail -> fail.details;
            case Load _, Barrier _ -> List.of();
        };
        return Stream.concat(addresses().map(Address::offset), values.stream());
    }

    default Stream<Address> addresses() {
        return this instanceof Access access ? Stream.of(access.address()) : Stream.empty();
    }

    default List<Register> declared() {
        return switch (this) {
            case Declare declare -> List.of(declare.register);
            case Load load -> load.results;
            case Call call -> call.results;
            case For loop -> List.of(loop.counter);
            case Assign _, Store _, If _, While _, Barrier _, Print _, Publish _, Fail _ -> List.of();
        };
    }

    /** The registers from outside a branch or a loop that it assigns, in the order in which it first does. */
    default Set<Register> carried() {
        Set<Register> carried = new LinkedHashSet<>();
        all(List.of(this), Assign.class).forEach(assign -> carried.add(assign.register));
        withNested().forEach(instruction -> instruction.declared().forEach(carried::remove));
        return carried;
    }

    /** Those of one kind, however deeply they are nested. */
    static <T> Stream<T> all(List<Instruction> body, Class<T> kind) {
        return body.stream()
                .flatMap(Instruction::withNested)
                .filter(kind::isInstance)
                .map(kind::cast);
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

    /** Reads or writes consecutive elements of one type, which is not bool, at once. */
    sealed interface Access extends Instruction {
        Address address();

        Span origin();

        /** A load's results, or a store's values. */
        private List<? extends Term> elements() {
            return this instanceof Store store ? store.values : declared();
        }

        default ElementType element() {
            return elements().getFirst().type();
        }

        default int count() {
            return elements().size();
        }

        default long bytes() {
            return (long) count() * element().bytes();
        }

        default boolean writes() {
            return this instanceof Store;
        }
    }

    record Load(List<Register> results, Address address, Span origin) implements Access {}

    record Store(List<Term> values, Address address, Span origin) implements Access {}

    /** The condition is a bool. */
    record If(Term condition, List<Instruction> whenTrue, List<Instruction> whenFalse) implements Instruction {}

    /**
     * Counts up in i64 while the counter is less than {@code stop}. The body assigns neither the counter nor a register
     * that the bounds read.
     */
    record For(Register counter, Term start, Term stop, Term step, List<Instruction> body) implements Instruction {}

    /** The condition, a bool, is read before each iteration. */
    record While(Register condition, List<Instruction> body) implements Instruction {}

    /** Waits until each wave of the block is at some barrier or has ended. All then see each other's earlier writes. */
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

        @Override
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
