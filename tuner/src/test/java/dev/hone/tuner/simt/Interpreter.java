package dev.hone.tuner.simt;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;

/** Runs an integer kernel an instruction at a time, with no analysis and no MLIR. Each wave has a Java thread. */
final class Interpreter {
    private static final int WAVE = 64;

    private final int threads;
    private final Phaser barrier;
    private final List<Long> block;
    private final Map<Memory, byte[]> memories;
    private final Map<Register, long[]> registers = new HashMap<>();

    private Interpreter(int threads, List<Long> block, Map<Memory, byte[]> common, Phaser barrier) {
        this.threads = threads;
        this.barrier = barrier;
        this.block = block;
        memories = new HashMap<>(common);
    }

    /** What each buffer holds afterward. */
    static List<byte[]> run(SimtKernel kernel, List<Tensor> arguments) {
        Map<Memory, byte[]> globals = new LinkedHashMap<>();
        kernel.parameters()
                .forEach(parameter -> globals.put(
                        ((SimtKernel.BufferParameter) parameter).memory(),
                        arguments.get(globals.size()).bytes().clone()));
        int threads = (int) kernel.geometry().threads();
        long width = kernel.geometry().grid().getFirst().fixed();
        for (long block = 0; block < kernel.geometry().blocks().fixed(); block++) {
            Map<Memory, byte[]> common = new HashMap<>(globals);
            kernel.accesses(Memory.Space.SHARED)
                    .keySet()
                    .forEach(memory -> common.put(memory, new byte[(int) memory.bytes()]));
            Phaser barrier = new Phaser(Math.ceilDiv(threads, WAVE));
            List<CompletableFuture<Void>> waves = new ArrayList<>();
            for (int first = 0; first < threads; first += WAVE) {
                Interpreter wave = new Interpreter(threads, List.of(block % width, block / width), common, barrier);
                int[] lanes =
                        IntStream.range(first, Math.min(first + WAVE, threads)).toArray();
                waves.add(CompletableFuture.runAsync(() -> wave.run(kernel.body(), lanes), Thread::startVirtualThread)
                        .whenComplete((_, _) -> barrier.arriveAndDeregister()));
            }
            waves.forEach(CompletableFuture::join);
        }
        return List.copyOf(globals.values());
    }

    private void run(List<Instruction> body, int[] active) {
        for (Instruction instruction : active.length == 0 ? List.<Instruction>of() : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> set(register, value, active);
                case Instruction.Assign(Register register, Term value) -> set(register, value, active);
                case Instruction.Load(List<Register> results, Address address, Span _) -> {
                    for (int thread : active) {
                        Elements elements = at(address, results.getFirst().type(), thread);
                        IntStream.range(0, results.size())
                                .forEach(index -> lanes(results.get(index))[thread] = elements.integer(index));
                    }
                }
                case Instruction.Store(List<Term> values, Address address, Span _) -> {
                    for (int thread : active) {
                        Elements elements = at(address, values.getFirst().type(), thread);
                        IntStream.range(0, values.size())
                                .forEach(index -> elements.setBits(index, value(values.get(index), thread)));
                    }
                }
                case Instruction.Publish(Memory array, Term value) -> {
                    memories.remove(array);
                    run(
                            List.of(new Instruction.Store(
                                    List.of(value),
                                    Address.of(array, value.type(), new Term.ThreadIndex()),
                                    Span.NOWHERE)),
                            active);
                }
                case Instruction.If branch -> {
                    int[] others = where(branch.condition().not(), active);
                    run(branch.whenTrue(), where(branch.condition(), active));
                    run(branch.whenFalse(), others);
                }
                case Instruction.Barrier _ -> barrier.arriveAndAwaitAdvance();
                case Instruction.While loop -> repeat(loop.condition(), loop.body(), active);
                case Instruction.For loop -> {
                    set(loop.counter(), loop.start(), active);
                    List<Instruction> counted = new ArrayList<>(loop.body());
                    counted.add(new Instruction.Assign(
                            loop.counter(), loop.counter().plus(loop.step())));
                    repeat(loop.counter().apply(ScalarOp.LESS, loop.stop()), counted, active);
                }
                default -> throw new IllegalArgumentException(instruction.toString());
            }
        }
    }

    private void repeat(Term condition, List<Instruction> body, int[] active) {
        for (int[] left = where(condition, active); left.length > 0; left = where(condition, left)) {
            run(body, left);
        }
    }

    private int[] where(Term condition, int[] active) {
        return IntStream.of(active)
                .filter(thread -> value(condition, thread) != 0)
                .toArray();
    }

    private void set(Register register, Term value, int[] active) {
        IntStream.of(active).forEach(thread -> lanes(register)[thread] = value(value, thread));
    }

    private long[] lanes(Register register) {
        return registers.computeIfAbsent(register, _ -> new long[threads]);
    }

    private Elements at(Address address, ElementType type, int thread) {
        Memory memory = address.memory();
        byte[] bytes = memories.computeIfAbsent(memory, _ -> new byte[(int) memory.bytes() * threads]);
        long own = memory.space() == Memory.Space.LOCAL ? thread * memory.bytes() : 0;
        return new Elements(type, MemorySegment.ofArray(bytes).asSlice(own + value(address.offset(), thread)));
    }

    private long value(Term term, int thread) {
        long value = switch (term) {
            case Register register -> lanes(register)[thread];
            case Term.Constant constant -> constant.bits();
            case Term.Size _ -> throw new IllegalArgumentException("no size is given");
            case Term.ThreadIndex _ -> thread;
            case Term.BlockIndex(int axis) -> block.get(axis);
            case Term.Apply apply ->
                apply(
                        apply.op(),
                        apply.operands().stream()
                                .mapToLong(operand -> value(operand, thread))
                                .toArray());
        };
        int unused = 64 - 8 * term.type().bytes();
        return term.type().isSigned() ? value << unused >> unused : value << unused >>> unused;
    }

    private static long apply(ScalarOp op, long[] operands) {
        long left = operands[0];
        long right = operands[operands.length - 1];
        return switch (op) {
            case CAST -> left;
            case NEGATE -> -left;
            case ADD -> left + right;
            case SUBTRACT -> left - right;
            case MULTIPLY -> left * right;
            case DIVIDE -> left / right;
            case FLOOR_DIVIDE -> Math.floorDiv(left, right);
            case REMAINDER -> left % right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            case AND -> left & right;
            case XOR -> left ^ right;
            case SHIFT_LEFT -> left << right;
            case SHIFT_RIGHT -> left >> right;
            case SELECT -> left != 0 ? operands[1] : right;
            case EQUAL -> left == right ? 1 : 0;
            case NOT_EQUAL -> left != right ? 1 : 0;
            case LESS -> left < right ? 1 : 0;
            case LESS_EQUAL -> left <= right ? 1 : 0;
            case GREATER -> left > right ? 1 : 0;
            case GREATER_EQUAL -> left >= right ? 1 : 0;
            default -> throw new IllegalArgumentException(op.toString());
        };
    }
}
