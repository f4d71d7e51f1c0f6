package dev.hone.tuner.simt;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Builds an integer kernel with no race. Each thread folds what it computes into its own elements of one i64 buffer, and
 * reads a second buffer anywhere.
 */
final class RandomKernel {
    static final int INPUT = 4096;
    static final int SLOTS = 4;

    private static final List<ElementType> TYPES = List.of(
            ElementType.I32,
            ElementType.I32,
            ElementType.I32,
            ElementType.I64,
            ElementType.I64,
            ElementType.U32,
            ElementType.I8,
            ElementType.U16);
    private static final List<Long> NUMBERS =
            List.of(0L, 1L, 1L, 2L, 3L, 4L, 8L, 15L, 16L, 31L, 32L, 64L, 100L, -1L, -16L, 0x7FFFFFF0L);
    private static final int WAVE = 64;
    private static final int MAX_THREADS = 256;
    private static final Term THREAD = new Term.ThreadIndex();

    private final Random random;
    private final Geometry geometry;
    private final Memory input = new Memory("input", Memory.Space.GLOBAL, 0, 1);
    private final Memory output = new Memory("output", Memory.Space.GLOBAL, 0, 1);
    private final Memory local = new Memory("local", Memory.Space.LOCAL, 32, 16);
    private final Memory mailbox = new Memory("mailbox", Memory.Space.SHARED, 2 * MAX_THREADS * Long.BYTES, 16);
    private final Register round = new Register("round", ElementType.I64);
    private final List<Register> readable = new ArrayList<>();
    private final List<Register> assignable = new ArrayList<>();

    private RandomKernel(long seed, boolean waves) {
        random = new Random(new SplittableRandom(seed).nextLong());
        geometry = Geometry.of(
                List.of(pick(List.of(1L, 3L)), pick(List.of(1L, 2L)), 1L),
                waves
                        ? pick(List.of(List.of(128L, 1L, 1L), List.of(150L, 1L, 1L), List.of(32L, 8L, 1L)))
                        : pick(List.of(
                                List.of(64L, 1L, 1L),
                                List.of(128L, 1L, 1L),
                                List.of(50L, 1L, 1L),
                                List.of(16L, 4L, 1L),
                                List.of(8L, 3L, 2L),
                                List.of(32L, 2L, 1L))));
    }

    /** In one kernel of four, waves take different paths to their barriers. */
    static SimtKernel of(long seed) {
        boolean waves = seed % 4 == seed / 12 % 4;
        RandomKernel builder = new RandomKernel(seed, waves);
        List<Instruction> body = new ArrayList<>();
        body.add(new Instruction.Store(
                Collections.nCopies(4, THREAD), new Address(builder.local, number(0)), Span.NOWHERE));
        body.addAll(waves ? builder.specializedWaves() : builder.block(10, 0));
        List<SimtKernel.Parameter> parameters = Stream.of(builder.input, builder.output)
                .<SimtKernel.Parameter>map(memory -> new SimtKernel.BufferParameter(
                        memory.toString(), memory, Optional.empty(), Optional.empty(), true, true))
                .toList();
        return new SimtKernel(parameters, builder.geometry, body, List.of());
    }

    private List<Instruction> specializedWaves() {
        List<Instruction> body = new ArrayList<>(List.of(
                new Instruction.Declare(round, number(0)),
                new Instruction.Store(
                        List.of(THREAD, THREAD), Address.of(mailbox, ElementType.I64, THREAD.times(2)), Span.NOWHERE)));
        body.add(new Instruction.If(perWave(body).apply(ScalarOp.LESS, 2), waveBlock(1), waveBlock(1)));
        body.addAll(waveBlock(1));
        return body;
    }

    /** For whole waves. Those that pass fewer barriers than others end early. */
    private List<Instruction> waveBlock(int depth) {
        List<Instruction> body = new ArrayList<>();
        for (int count = 1 + random.nextInt(2); count > 0; count--) {
            switch (random.nextInt(depth < 3 ? 6 : 3)) {
                case 0, 1 -> exchange(body);
                case 2 -> {
                    body.addAll(block(2, 2));
                    exchange(body);
                }
                case 3 ->
                    body.add(new Instruction.If(
                            perWave(body).apply(ScalarOp.LESS, 2),
                            waveBlock(depth + 1),
                            random.nextBoolean() ? waveBlock(depth + 1) : block(1, 3)));
                case 4 ->
                    body.add(new Instruction.For(
                            new Register("counter", ElementType.I64),
                            number(0),
                            perWave(body),
                            number(1),
                            waveBlock(depth + 1)));
                default -> {
                    Register stop = new Register("stop", ElementType.I64);
                    Register goesOn = new Register("goesOn", ElementType.BOOL);
                    body.add(new Instruction.Declare(stop, round.plus(perWave(body))));
                    body.add(new Instruction.Declare(goesOn, round.apply(ScalarOp.LESS, stop)));
                    List<Instruction> inside = waveBlock(depth + 1);
                    exchange(inside);
                    inside.add(new Instruction.Assign(goesOn, round.apply(ScalarOp.LESS, stop)));
                    body.add(new Instruction.While(goesOn, inside));
                }
            }
        }
        return body;
    }

    /** From 0 to 3, and the same throughout a wave. Local memory sometimes hides that from the analyses. */
    private Term perWave(List<Instruction> body) {
        Term value = THREAD.apply(ScalarOp.DIVIDE, WAVE)
                .times(1 + random.nextInt(3))
                .plus(new Term.BlockIndex(0))
                .plus(random.nextInt(4))
                .apply(ScalarOp.AND, 3);
        if (random.nextInt(3) > 0) {
            return value;
        }
        Register hidden = new Register("hidden", ElementType.I64);
        body.add(new Instruction.Store(List.of(value), new Address(local, number(0)), Span.NOWHERE));
        body.add(new Instruction.Load(List.of(hidden), new Address(local, number(0)), Span.NOWHERE));
        return hidden;
    }

    /** Reads what a thread of another wave posted before its barrier. Two slots take turns, so there is no race. */
    private void exchange(List<Instruction> body) {
        Term slot = round.apply(ScalarOp.AND, 1);
        Term sender = THREAD.plus(WAVE + random.nextInt(WAVE)).apply(ScalarOp.REMAINDER, geometry.threads());
        Register received = new Register("received", ElementType.I64);
        body.add(new Instruction.Store(
                List.of(term(ElementType.I64, 1).plus(round.times(1009)).plus(random.nextInt())),
                Address.of(mailbox, ElementType.I64, THREAD.times(2).plus(slot)),
                Span.NOWHERE));
        body.add(new Instruction.Barrier(Span.NOWHERE));
        body.add(new Instruction.Load(
                List.of(received),
                Address.of(mailbox, ElementType.I64, sender.times(2).plus(slot)),
                Span.NOWHERE));
        body.add(new Instruction.Assign(round, round.plus(1)));
        fold(body, received);
    }

    /** Ends by folding every register that it declared into the output. */
    private List<Instruction> block(int length, int depth) {
        int outerReadable = readable.size();
        int outerAssignable = assignable.size();
        List<Instruction> body = new ArrayList<>();
        for (int count = 1 + random.nextInt(length); count > 0; count--) {
            statement(body, depth);
        }
        Term digest = term(ElementType.I64, 1);
        for (Register register : readable.subList(outerReadable, readable.size())) {
            digest = digest.times(31).plus(register.to(ElementType.I64));
        }
        fold(body, digest);
        readable.subList(outerReadable, readable.size()).clear();
        assignable.subList(outerAssignable, assignable.size()).clear();
        return body;
    }

    private void fold(List<Instruction> body, Term value) {
        long threads = geometry.threads();
        Term thread = new Term.BlockIndex(1)
                .times(geometry.grid().getFirst().fixed())
                .plus(new Term.BlockIndex(0))
                .times(threads)
                .plus(THREAD);
        int count = 1 << random.nextInt(3);
        Address own = Address.of(
                output,
                ElementType.I64,
                count == 1
                        ? thread
                        : thread.times(count)
                                .plus(count * threads * geometry.blocks().fixed()));
        List<Register> before = Stream.generate(() -> new Register("before", ElementType.I64))
                .limit(count)
                .toList();
        body.add(new Instruction.Load(before, own, Span.NOWHERE));
        body.add(new Instruction.Store(
                IntStream.range(0, count)
                        .mapToObj(
                                index -> before.get(index).times(3 + 2L * index).plus(value))
                        .toList(),
                own,
                Span.NOWHERE));
    }

    private void statement(List<Instruction> body, int depth) {
        ElementType type = pick(TYPES);
        switch (random.nextInt(depth < 3 ? 11 : 7)) {
            case 0, 1 -> {
                Term value = term(type, 3);
                body.add(new Instruction.Declare(declare(type), value));
            }
            case 2, 3 -> {
                if (!assignable.isEmpty()) {
                    Register register = pick(assignable);
                    body.add(new Instruction.Assign(
                            register,
                            random.nextBoolean() ? register.plus(term(register.type(), 0)) : term(register.type(), 2)));
                }
            }
            case 4 -> {
                Term index = random.nextBoolean()
                        ? THREAD.to(ElementType.I32)
                                .times(1 + random.nextInt(9))
                                .plus(small())
                        : term(ElementType.I32, 3).apply(ScalarOp.AND, INPUT / 2 - 1);
                body.add(new Instruction.Load(
                        Stream.generate(() -> declare(type))
                                .limit(1 + random.nextInt(3))
                                .toList(),
                        Address.of(input, type, index),
                        Span.NOWHERE));
            }
            case 5 -> {
                body.add(new Instruction.Store(List.of(term(type, 2)), Address.of(local, type, small()), Span.NOWHERE));
                Address address = Address.of(local, ElementType.I32, small());
                body.add(new Instruction.Load(List.of(declare(ElementType.I32)), address, Span.NOWHERE));
            }
            case 6 -> {
                Memory array = new Memory("array", Memory.Space.INTERNAL, (long) MAX_THREADS * type.bytes(), 1);
                body.add(new Instruction.Publish(array, term(type, 2)));
                Address address = Address.of(
                        array,
                        type,
                        THREAD.plus(term(ElementType.I64, 0))
                                .apply(ScalarOp.AND, WAVE - 1)
                                .plus(THREAD.apply(ScalarOp.AND, -WAVE)));
                body.add(new Instruction.Load(List.of(declare(type)), address, Span.NOWHERE));
            }
            case 7, 8 ->
                body.add(new Instruction.If(
                        condition(), block(4, depth + 1), random.nextBoolean() ? block(3, depth + 1) : List.of()));
            case 9 -> countedLoop(body, depth);
            default -> {
                Register left = new Register("left", ElementType.I32);
                Register goesOn = new Register("goesOn", ElementType.BOOL);
                body.add(new Instruction.Declare(left, small()));
                body.add(new Instruction.Declare(goesOn, Term.of(ElementType.BOOL, 1)));
                readable.add(left);
                body.add(new Instruction.While(
                        goesOn,
                        List.of(
                                new Instruction.Assign(left, left.plus(-1)),
                                new Instruction.Assign(goesOn, left.apply(ScalarOp.GREATER_EQUAL, 0)),
                                new Instruction.If(goesOn, block(3, depth + 1), List.of()))));
            }
        }
    }

    private void countedLoop(List<Instruction> body, int depth) {
        Register counter = new Register("counter", ElementType.I64);
        Register stop = new Register("stop", ElementType.I64);
        boolean strided = random.nextBoolean();
        body.add(new Instruction.Declare(
                stop, strided ? number(pick(List.of(100L, 128L, 160L))) : small().to(ElementType.I64)));
        readable.add(counter);
        body.add(new Instruction.For(
                counter,
                strided ? THREAD : number(random.nextInt(3) - 1),
                stop,
                number(strided ? 64 : 1),
                block(4, depth + 1)));
        readable.remove(counter);
    }

    private Term small() {
        return term(ElementType.I32, 1).apply(ScalarOp.AND, 3);
    }

    private Term condition() {
        ElementType type = pick(TYPES);
        return term(type, 2)
                .apply(
                        pick(Stream.of(ScalarOp.values())
                                .filter(ScalarOp::isComparison)
                                .toList()),
                        term(type, random.nextInt(2)));
    }

    private Term term(ElementType type, int depth) {
        if (depth == 0 || random.nextInt(5) == 0) {
            return switch (random.nextInt(readable.isEmpty() ? 4 : 7)) {
                case 0 -> Term.of(type, pick(NUMBERS));
                case 1 -> THREAD.to(type);
                case 2 -> Term.threadCoordinate(geometry, random.nextInt(2)).to(type);
                case 3 -> new Term.BlockIndex(0).times(64).to(type);
                default -> pick(readable).to(type);
            };
        }
        Term left = term(type, depth - 1);
        return switch (random.nextInt(9)) {
            case 0, 1 -> left.apply(pick(List.of(ScalarOp.ADD, ScalarOp.SUBTRACT)), term(type, depth - 1));
            case 2, 3 -> left.apply(pick(List.of(ScalarOp.ADD, ScalarOp.MULTIPLY, ScalarOp.AND)), pick(NUMBERS));
            case 4 ->
                left.apply(
                        pick(List.of(ScalarOp.DIVIDE, ScalarOp.FLOOR_DIVIDE, ScalarOp.REMAINDER)),
                        pick(List.of(2L, 3L, 8L, 16L, 32L, 48L)));
            case 5 -> left.apply(pick(List.of(ScalarOp.SHIFT_LEFT, ScalarOp.SHIFT_RIGHT)), random.nextInt(7));
            case 6 ->
                left.apply(
                        pick(List.of(ScalarOp.MIN, ScalarOp.MAX, ScalarOp.XOR, ScalarOp.MULTIPLY)),
                        term(type, depth - 1));
            case 7 -> condition().apply(ScalarOp.SELECT, left, left.apply(ScalarOp.NEGATE));
            default -> term(pick(TYPES), depth - 1).to(type);
        };
    }

    private Register declare(ElementType type) {
        Register register = new Register("r" + readable.size(), type);
        readable.add(register);
        assignable.add(register);
        return register;
    }

    private static Term number(long value) {
        return Term.of(ElementType.I64, value);
    }

    private <T> T pick(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }
}
