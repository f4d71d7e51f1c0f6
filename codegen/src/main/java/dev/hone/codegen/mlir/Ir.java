package dev.hone.codegen.mlir;

import static java.util.stream.Collectors.joining;

import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The body of one function: its values, operations and control flow. Counters and offsets are i64. */
public final class Ir {
    private final MlirModule module;
    private final StringBuilder prologue = new StringBuilder();
    /** Follows the prologue. It reads the call's sizes, and computes what depends on them alone. */
    private final StringBuilder preamble = new StringBuilder();

    private final Map<String, Ssa> constants = new HashMap<>();
    private final Map<Ssa, Shifted> shifts = new HashMap<>();
    private final CallSizes sizes = new CallSizes(this);
    private StringBuilder lines = new StringBuilder();
    private int depth = 1;
    private int values;

    Ir(MlirModule module) {
        this.module = module;
    }

    public MlirModule module() {
        return module;
    }

    public CallSizes sizes() {
        return sizes;
    }

    /** As an i64. */
    public Ssa evaluate(Extent extent) {
        return sizes.evaluate(extent);
    }

    /** The same in every lane of a type of integers. */
    public Ssa evaluate(Extent extent, Type type) {
        if (extent.isFixed()) {
            return constant(type, extent.fixed());
        }
        Ssa value = evaluate(extent);
        return broadcast(
                type.bits() == Long.SIZE ? value : convert("arith.trunci", value, type.withLanes(1)), type.lanes());
    }

    /** A constant, the same in every lane. */
    public Ssa constant(Type type, Number value) {
        String literal = type.literal(value);
        if (type.lanes() > 1) {
            return hoisted(type, "dense<" + literal + "> : " + type);
        }
        return hoisted(type, type.equals(Type.I1) ? literal : literal + " : " + type);
    }

    public Ssa constant(long value) {
        Ssa constant = constant(Type.I64, value);
        shifts.put(constant, new Shifted(Optional.empty(), value));
        return constant;
    }

    /** A value as a number plus another value, or as a number alone. */
    public record Shifted(Optional<Ssa> base, long offset) {}

    /** Takes off the numbers that were {@linkplain #add(Ssa, long) added} to an integer. */
    public Shifted shifted(Ssa value) {
        return shifts.getOrDefault(value, new Shifted(Optional.of(value), 0));
    }

    /** A constant whose value depends on the lane. */
    public Ssa ramp(Type type, LongUnaryOperator ofLane) {
        if (type.lanes() == 1) {
            return constant(type, ofLane.applyAsLong(0));
        }
        String literals = LongStream.range(0, type.lanes())
                .map(ofLane)
                .mapToObj(type::literal)
                .collect(joining(", "));
        return hoisted(type, "dense<[" + literals + "]> : " + type);
    }

    /** True in the first {@code active} lanes. */
    public Ssa mask(int lanes, int active) {
        return ramp(Type.I1.withLanes(lanes), lane -> lane < active ? 1 : 0);
    }

    public Ssa mask(int lanes, Extent active) {
        Type type = Type.I32.withLanes(lanes);
        return active.isFixed() ? mask(lanes, (int) active.fixed()) : compare("slt", ramp(type, lane -> lane), active);
    }

    /** Makes the preamble of all that has been emitted, and tells whether it could, as it cannot within a region. */
    boolean endPreamble() {
        if (depth == 1) {
            preamble.append(lines);
            lines.setLength(0);
        }
        return depth == 1;
    }

    Ssa inPreamble(Supplier<Ssa> body) {
        StringBuilder outer = lines;
        int outerDepth = depth;
        lines = preamble;
        depth = 1;
        Ssa result = body.get();
        lines = outer;
        depth = outerDepth;
        return result;
    }

    private Ssa hoisted(Type type, String attribute) {
        return constants.computeIfAbsent(attribute, _ -> assignAtEntry(type, "arith.constant " + attribute));
    }

    Ssa assignAtEntry(Type type, String operation) {
        Ssa result = fresh(type);
        prologue.append("  ").append(result).append(" = ").append(operation).append('\n');
        return result;
    }

    /** An operation whose operands and result share one type, such as {@code arith.addf} or {@code math.exp}. */
    public Ssa apply(String operation, Ssa... operands) {
        Type type = operands[0].type();
        return assign(type, operation + " " + Ssa.names(List.of(operands)) + " : " + type);
    }

    public Ssa apply(String operation, Ssa left, Number right) {
        return apply(operation, left, constant(left.type(), right));
    }

    public Ssa apply(String operation, Ssa left, Extent right) {
        return apply(operation, left, evaluate(right, left.type()));
    }

    /** A conversion such as {@code arith.extf}, lane by lane. */
    public Ssa convert(String operation, Ssa value, Type scalar) {
        Type type = value.type().of(scalar);
        return assign(type, operation + " " + value + " : " + value.type() + " to " + type);
    }

    /** The same bits, as lanes of another size. */
    public Ssa regroup(Ssa vector, Type scalar) {
        Type type = scalar.withLanes(vector.type().lanes() * vector.type().bits() / scalar.bits());
        return assign(type, "llvm.bitcast " + vector + " : " + vector.type() + " to " + type);
    }

    public Ssa add(Ssa left, Ssa right) {
        return apply(left.type().isFloat() ? "arith.addf" : "arith.addi", left, right);
    }

    public Ssa add(Ssa left, long right) {
        if (right == 0) {
            return left;
        }
        Ssa sum = add(left, constant(left.type(), right));
        Shifted before = shifted(left);
        shifts.put(sum, new Shifted(before.base, before.offset + right));
        return sum;
    }

    public Ssa add(Ssa left, Extent right) {
        return right.is(0) ? left : add(left, evaluate(right, left.type()));
    }

    public Ssa subtract(Ssa left, Ssa right) {
        return apply(left.type().isFloat() ? "arith.subf" : "arith.subi", left, right);
    }

    public Ssa multiply(Ssa left, Ssa right) {
        return apply(left.type().isFloat() ? "arith.mulf" : "arith.muli", left, right);
    }

    public Ssa multiply(Ssa left, long right) {
        return right == 1 ? left : multiply(left, constant(left.type(), right));
    }

    public Ssa multiply(Ssa left, Extent right) {
        return right.is(1) ? left : multiply(left, evaluate(right, left.type()));
    }

    /** The coordinates of a position among some sizes, of which the first varies fastest. */
    public List<Ssa> coordinates(Ssa position, List<Extent> sizes) {
        List<Ssa> coordinates = new ArrayList<>();
        Ssa rest = position;
        for (Extent extent : sizes) {
            Ssa size = evaluate(extent, rest.type());
            coordinates.add(apply("arith.remui", rest, size));
            rest = apply("arith.divui", rest, size);
        }
        return coordinates;
    }

    public Ssa and(Ssa left, Ssa right) {
        return apply("arith.andi", left, right);
    }

    public Ssa and(Ssa left, Number right) {
        return apply("arith.andi", left, right);
    }

    public Ssa or(Ssa left, Ssa right) {
        return apply("arith.ori", left, right);
    }

    /** Of a float. */
    public Ssa abs(Ssa value) {
        return apply("math.absf", value);
    }

    /** To a type of the same width, lane by lane. */
    public Ssa bitcast(Ssa value, Type scalar) {
        return convert("arith.bitcast", value, scalar);
    }

    /** {@code left * right + addend}, in one instruction where the CPU has one. */
    public Ssa multiplyAdd(Ssa left, Ssa right, Ssa addend) {
        if (!left.type().isFloat()) {
            return add(multiply(left, right), addend);
        }
        List<Ssa> operands = List.of(left, right, addend);
        return assign(
                left.type(),
                "llvm.intr.fmuladd(%s) : (%s) -> %s".formatted(Ssa.names(operands), Ssa.types(operands), left.type()));
    }

    /** Compares by one of MLIR's predicates, such as {@code slt} or {@code oge}. */
    public Ssa compare(String predicate, Ssa left, Ssa right) {
        String operation = left.type().isFloat() ? "arith.cmpf " : "arith.cmpi ";
        return assign(
                left.type().of(Type.I1), operation + predicate + ", " + left + ", " + right + " : " + left.type());
    }

    public Ssa compare(String predicate, Ssa left, Number right) {
        return compare(predicate, left, constant(left.type(), right));
    }

    public Ssa compare(String predicate, Ssa left, Extent right) {
        return compare(predicate, left, evaluate(right, left.type()));
    }

    public Ssa select(Ssa condition, Ssa whenTrue, Ssa whenFalse) {
        return assign(
                whenTrue.type(),
                "arith.select %s, %s, %s : %s, %s"
                        .formatted(condition, whenTrue, whenFalse, condition.type(), whenTrue.type()));
    }

    public Ssa broadcast(Ssa scalar, int lanes) {
        Type type = scalar.type().withLanes(lanes);
        return lanes == 1 ? scalar : assign(type, "vector.broadcast " + scalar + " : " + scalar.type() + " to " + type);
    }

    /** Folds a vector's lanes with one of MLIR's combining kinds, in any order. */
    public Ssa reduceLanes(String kind, Ssa vector) {
        Type type = vector.type().withLanes(1);
        return type.equals(vector.type())
                ? vector
                : assign(
                        type,
                        "vector.reduction <%s>, %s%s : %s into %s"
                                .formatted(
                                        kind, vector, type.isFloat() ? " fastmath<reassoc>" : "", vector.type(), type));
    }

    public Ssa extract(Ssa vector, int lane) {
        Type type = vector.type().withLanes(1);
        return assign(type, "vector.extract %s[%d] : %s from %s".formatted(vector, lane, type, vector.type()));
    }

    /** Picks lanes by number, from the first vector and then on into the second. */
    public Ssa shuffle(Ssa first, Ssa second, List<Integer> lanes) {
        return assign(
                first.type().withLanes(lanes.size()),
                "vector.shuffle %s, %s %s : %s, %s".formatted(first, second, lanes, first.type(), second.type()));
    }

    public Ssa intrinsic(String name, Type result, List<Ssa> operands) {
        return assign(
                result,
                "llvm.call_intrinsic \"%s\"(%s) : (%s) -> %s"
                        .formatted(name, Ssa.names(operands), Ssa.types(operands), result));
    }

    /** An intrinsic whose result is like its first operand. */
    public Ssa instruction(String name, List<Ssa> operands) {
        return intrinsic(name, operands.getFirst().type(), operands);
    }

    /** Makes every earlier store visible to other threads, streamed ones too. */
    public void fence() {
        line("llvm.fence seq_cst");
    }

    public Ssa addressOf(String symbol) {
        return assign(Type.POINTER, "llvm.mlir.addressof @" + symbol + " : " + Type.POINTER);
    }

    /** The entry of a kernel that is compiled apart from this module. */
    public Ssa addressOfKernel(String symbol) {
        module.declare(symbol, List.of(fresh(Type.POINTER), fresh(Type.POINTER)), List.of(fresh(Type.I32)));
        return addressOf(symbol);
    }

    /** Calls a function of this module. */
    public List<Ssa> call(String name, List<Ssa> arguments, Type... resultTypes) {
        List<Ssa> results = Stream.of(resultTypes).map(this::fresh).toList();
        line("%sllvm.call @%s(%s) : (%s) -> (%s)"
                .formatted(binding(results), name, Ssa.names(arguments), Ssa.types(arguments), Ssa.types(results)));
        return results;
    }

    /** Declares a function that is defined elsewhere, and calls it. */
    public List<Ssa> callExternal(String name, List<Ssa> arguments, Type... resultTypes) {
        List<Ssa> results = call(name, arguments, resultTypes);
        module.declare(name, arguments, results);
        return results;
    }

    public List<Ssa> callIndirect(Ssa function, List<Ssa> arguments, Type... resultTypes) {
        List<Ssa> results = Stream.of(resultTypes).map(this::fresh).toList();
        line("%sllvm.call %s(%s) : !llvm.ptr, (%s) -> (%s)"
                .formatted(binding(results), function, Ssa.names(arguments), Ssa.types(arguments), Ssa.types(results)));
        return results;
    }

    /** Counts from 0. */
    public void loop(long to, long step, Consumer<Ssa> body) {
        loop(constant(0), constant(to), step, body);
    }

    public void loop(Ssa from, Ssa to, long step, Consumer<Ssa> body) {
        loop(from, to, constant(step), List.of(), (index, carried) -> {
            body.accept(index);
            return carried;
        });
    }

    /** A loop that carries values from each iteration to the next, and returns their last state. */
    public List<Ssa> loop(Ssa from, Ssa to, Ssa step, List<Ssa> initial, BiFunction<Ssa, List<Ssa>, List<Ssa>> body) {
        Ssa index = fresh(from.type());
        List<Ssa> carried = freshLike(initial);
        List<Ssa> results = freshLike(initial);
        String state = IntStream.range(0, initial.size())
                .mapToObj(i -> carried.get(i) + " = " + initial.get(i))
                .collect(joining(", ", " iter_args(", ") -> (" + Ssa.types(initial) + ")"));
        line("%sscf.for %s = %s to %s step %s%s : %s {"
                .formatted(binding(results), index, from, to, step, initial.isEmpty() ? "" : state, from.type()));
        region("scf.yield", () -> body.apply(index, carried));
        line("}");
        return results;
    }

    /** Counts from 0, and carries one value. The body gets the index first. */
    public Ssa fold(Ssa count, Ssa initial, BinaryOperator<Ssa> body) {
        return loop(
                        constant(0),
                        count,
                        constant(1),
                        List.of(initial),
                        (index, carried) -> List.of(body.apply(index, carried.getFirst())))
                .getFirst();
    }

    /** Replaces a value by what the body makes of it, for as long as it passes the test, and returns the last. */
    public Ssa loopWhile(Ssa initial, UnaryOperator<Ssa> test, UnaryOperator<Ssa> body) {
        return loopWhile(
                        List.of(initial),
                        state -> new Test(test.apply(state.getFirst()), state),
                        state -> List.of(body.apply(state.getFirst())))
                .getFirst();
    }

    /** Whether a loop goes on, and the state, of the initial one's types, with which it does so or ends. */
    public record Test(Ssa condition, List<Ssa> state) {}

    /** Likewise for one value or more. */
    public List<Ssa> loopWhile(List<Ssa> initial, Function<List<Ssa>, Test> test, UnaryOperator<List<Ssa>> body) {
        List<Ssa> tested = freshLike(initial);
        List<Ssa> carried = freshLike(initial);
        List<Ssa> results = freshLike(initial);
        String state = IntStream.range(0, initial.size())
                .mapToObj(i -> tested.get(i) + " = " + initial.get(i))
                .collect(joining(", "));
        String types = Ssa.types(initial);
        line("%sscf.while (%s) : (%s) -> %s {"
                .formatted(binding(results), state, types, initial.size() == 1 ? types : "(" + types + ")"));
        region("", () -> {
            Test outcome = test.apply(tested);
            terminate("scf.condition(" + outcome.condition() + ")", outcome.state());
            return List.of();
        });
        line("} do {");
        line(carried.stream().map(value -> value + ": " + value.type()).collect(joining(", ", "^bb0(", "):")));
        region("scf.yield", () -> body.apply(carried));
        line("}");
        return results;
    }

    public void when(Ssa condition, Runnable body) {
        branch(condition, body, () -> {});
    }

    public void branch(Ssa condition, Runnable whenTrue, Runnable whenFalse) {
        choose(condition, yieldingNothing(whenTrue), yieldingNothing(whenFalse));
    }

    /** Runs one of two bodies, and returns what it yields. */
    public List<Ssa> choose(Ssa condition, Supplier<List<Ssa>> whenTrue, Supplier<List<Ssa>> whenFalse) {
        // The header names the result types, which are known only once a body is built.
        StringBuilder outer = lines;
        StringBuilder arms = new StringBuilder();
        lines = arms;
        List<Ssa> results = freshLike(region("scf.yield", whenTrue));
        line("} else {");
        region("scf.yield", whenFalse);
        line("}");
        lines = outer;
        line(binding(results) + "scf.if " + condition + (results.isEmpty() ? "" : " -> (" + Ssa.types(results) + ")")
                + " {");
        lines.append(arms);
        return results;
    }

    /** {@link #choose} for one value. */
    public Ssa pick(Ssa condition, Supplier<Ssa> whenTrue, Supplier<Ssa> whenFalse) {
        return choose(condition, () -> List.of(whenTrue.get()), () -> List.of(whenFalse.get()))
                .getFirst();
    }

    private static Supplier<List<Ssa>> yieldingNothing(Runnable body) {
        return () -> {
            body.run();
            return List.of();
        };
    }

    List<Ssa> region(String terminator, Supplier<List<Ssa>> body) {
        depth++;
        List<Ssa> results = body.get();
        if (!results.isEmpty()) {
            terminate(terminator, results);
        }
        depth--;
        return results;
    }

    void terminate(String terminator, List<Ssa> results) {
        line(results.isEmpty() ? terminator : terminator + " " + Ssa.names(results) + " : " + Ssa.types(results));
    }

    private static String binding(List<Ssa> results) {
        return results.isEmpty() ? "" : Ssa.names(results) + " = ";
    }

    private List<Ssa> freshLike(List<Ssa> models) {
        return models.stream().map(model -> fresh(model.type())).toList();
    }

    Ssa fresh(Type type) {
        return new Ssa("%" + values++, type);
    }

    Ssa assign(Type type, String operation) {
        Ssa result = fresh(type);
        line(result + " = " + operation);
        return result;
    }

    void line(String text) {
        lines.repeat("  ", depth).append(text).append('\n');
    }

    String text() {
        return prologue.toString() + preamble + lines;
    }
}
