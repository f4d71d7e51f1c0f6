package dev.hone.codegen.simt;

import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.I64;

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
import dev.hone.testing.Seeds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;

/** Draws kernels of branches, loops and loads, whose terms use every operation on every integer type. */
public final class RandomIntegerKernel {
    private static final Memory INPUT = new Memory("input", Memory.Space.GLOBAL, 0, 1);

    private final Random random;
    private final List<Register> readable = new ArrayList<>();
    private final List<Register> assignable = new ArrayList<>();
    private int registers;

    private RandomIntegerKernel(Random random) {
        this.random = random;
    }

    public static void forEach(BiConsumer<SimtKernel, Random> test) {
        Seeds.forEach(500, (_, random) -> test.accept(new RandomIntegerKernel(random).kernel(), random));
    }

    private SimtKernel kernel() {
        Register scalar = register(type());
        readable.add(scalar);
        Geometry geometry = Geometry.of(
                List.of(pick(List.of(1L, 5L, 1L << 20)), 1L, 1L),
                List.of(pick(List.of(32L, 48L, 256L, 1024L)), 1L, 1L));
        return new SimtKernel(List.of(new SimtKernel.ScalarParameter("n", scalar)), geometry, body(2), List.of());
    }

    private List<Instruction> body(int depth) {
        int outerReadable = readable.size();
        int outerAssignable = assignable.size();
        List<Instruction> body = new ArrayList<>();
        for (int count = 2 + 3 * depth; count > 0; count--) {
            switch (random.nextInt(depth == 0 ? 7 : 10)) {
                case 0 -> load(body);
                case 1, 2 -> assign(body);
                case 7 -> body.add(new Instruction.If(term(BOOL, 3), body(depth - 1), body(0)));
                case 8 -> countedLoop(body, depth);
                case 9 -> whileLoop(body, depth);
                default -> assignable.add(declare(body, term(type(), 3)));
            }
        }
        readable.subList(outerReadable, readable.size()).clear();
        assignable.subList(outerAssignable, assignable.size()).clear();
        return body;
    }

    private void load(List<Instruction> body) {
        Register result = register(type());
        Term index = random.nextBoolean() ? new Term.ThreadIndex() : new Term.BlockIndex(0);
        body.add(new Instruction.Load(List.of(result), Address.of(INPUT, result.type(), index), Span.NOWHERE));
        readable.add(result);
    }

    private void assign(List<Instruction> body) {
        if (!assignable.isEmpty()) {
            Register register = pick(assignable);
            Term value = term(register.type(), random.nextInt(3));
            body.add(new Instruction.Assign(register, random.nextBoolean() ? value : register.plus(value)));
        }
    }

    private void countedLoop(List<Instruction> body, int depth) {
        Register start = declare(body, term(I64, random.nextInt(3)));
        Register stop = declare(body, term(I64, random.nextInt(3)));
        Register step = declare(body, term(I64, random.nextInt(3)));
        Register counter = register(I64);
        readable.add(counter);
        body.add(new Instruction.For(counter, start, stop, step, body(depth - 1)));
        readable.remove(counter);
    }

    private void whileLoop(List<Instruction> body, int depth) {
        Term test = term(BOOL, 2);
        Register condition = declare(body, test);
        List<Instruction> inside = body(depth - 1);
        inside.add(new Instruction.Assign(condition, test));
        body.add(new Instruction.While(condition, inside));
    }

    private Register declare(List<Instruction> body, Term value) {
        Register register = register(value.type());
        body.add(new Instruction.Declare(register, value));
        readable.add(register);
        return register;
    }

    private Term term(ElementType type, int depth) {
        if (type != BOOL && depth < 2 && random.nextInt(4) == 0) {
            // In a narrow type these wrap between neighbouring lanes, and two of them often have one stride.
            return new Term.ThreadIndex()
                    .to(type)
                    .times(pick(List.of(1, 48, 48)))
                    .plus(constant(type));
        }
        if (depth == 0) {
            return switch (random.nextInt(7)) {
                case 0, 1 -> new Term.ThreadIndex().to(type);
                case 2 -> new Term.BlockIndex(0).to(type);
                case 3 -> constant(type);
                default -> pick(readable).to(type);
            };
        }
        ScalarOp op = pick(Arrays.stream(ScalarOp.values())
                .filter(each ->
                        each.isComparison() ? type == BOOL : each.domain().contains(type))
                .toList());
        ElementType operands = op.isComparison() || op == ScalarOp.CAST ? type() : type;
        Term left = term(operands, random.nextInt(depth / 2, depth));
        Term right = random.nextInt(3) == 0 ? term(operands, depth - 1) : constant(operands);
        return switch (op) {
            case CAST -> left.to(type);
            case BITCAST ->
                type == BOOL ? left : term(otherSign(type), depth - 1).bitsAs(type);
            case SELECT -> term(BOOL, depth - 1).apply(op, left, right);
            default ->
                op.arity() == 1
                        ? left.apply(op)
                        : random.nextInt(5) == 0 ? right.apply(op, left) : left.apply(op, right);
        };
    }

    private static ElementType otherSign(ElementType type) {
        return ElementType.named((type.isSigned() ? "u" : "i") + Byte.SIZE * type.bytes())
                .orElseThrow();
    }

    private Term constant(ElementType type) {
        return Term.of(type, ExactIntegers.random(random, type));
    }

    private Register register(ElementType type) {
        return new Register("r" + registers++, type);
    }

    private ElementType type() {
        return random.nextInt(3) == 0
                ? I64
                : pick(ExactIntegers.TYPES.stream()
                        .filter(ElementType::isInteger)
                        .toList());
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
