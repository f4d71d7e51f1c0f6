package dev.hone.tuner.lowering;

import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Writes a valid function {@code f}, a statement or so for each seed. Dropping a seed leaves it valid. */
public final class RandomProgram {
    private static final List<Long> SIZES = List.of(1L, 2L, 3L, 5L, 8L, 13L, 16L, 17L, 32L, 47L, 64L, 101L, 130L, 257L);
    private static final long MAX_ELEMENTS = 70_000;
    private static final List<ElementType> NUMBERS = Stream.of(ElementType.values())
            .filter(type -> type != ElementType.BOOL)
            .toList();

    private record Variable(String name, TensorType type) {
        @Override
        public String toString() {
            return name;
        }
    }

    private final List<String> parameters = new ArrayList<>();
    private final List<Variable> variables = new ArrayList<>();
    private final StringBuilder body = new StringBuilder();
    private Random random;

    private RandomProgram(long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        List<Long> shape = new ArrayList<>();
        for (int rank = 1 + random.nextInt(4); rank > 0; rank--) {
            shape.add(size(shape.stream().reduce(1L, Math::multiplyExact)));
        }
        Collections.shuffle(shape, random);
        variables.add(parameter(TensorType.of(random.nextBoolean() ? ElementType.F32 : pick(NUMBERS), shape)));
    }

    public static String of(long first, List<Long> seeds) {
        RandomProgram program = new RandomProgram(first);
        for (long seed : seeds) {
            program.random = new Random(new SplittableRandom(seed ^ first).nextLong());
            program.statement(program.variables.getLast());
        }
        Variable last = program.variables.getLast();
        Variable other = program.pick(program.variables);
        Random ending = new Random(new SplittableRandom(~first).nextLong());
        if (!last.type.isScalar() && ending.nextInt(3) == 0) {
            RandomUpdates updates = new RandomUpdates(last.name, last.type, last + ", " + other);
            return "func f(%s, %s) -> (%s, %s, %s) {\n%s%s}\n"
                    .formatted(
                            String.join(", ", program.parameters),
                            updates.parameters(),
                            last.type,
                            other.type,
                            updates.resultTypes(),
                            program.body,
                            updates.statements(ending));
        }
        return "func f(%s) -> (%s, %s) {\n%s    return %s, %s\n}\n"
                .formatted(String.join(", ", program.parameters), last.type, other.type, program.body, last, other);
    }

    private void statement(Variable x) {
        if (x.type.isScalar()) {
            broadcast(x);
            return;
        }
        switch (random.nextInt(21)) {
            case 0, 1 -> function(x);
            case 2, 3 ->
                define(
                        x.type,
                        pick(List.of("%s + %s", "%s - %s", "%s * %s", "max(%s, %s)", "min(%s, %s)")),
                        x,
                        like(x));
            case 4 -> select(x);
            case 5 -> cast(x);
            case 6, 7 -> reduce(x);
            case 8 -> broadcast(x);
            case 9 -> transpose(x);
            case 10 -> reshape(x);
            case 11 -> {
                if (random.nextBoolean()) {
                    cut(x);
                } else {
                    gather(x);
                }
            }
            case 12, 13 -> matmul(x);
            case 14 -> {
                if (random.nextInt(3) > 0) {
                    loop(x);
                } else {
                    window(x);
                }
            }
            case 16 -> padOrFlip(x);
            case 17, 18 -> {
                if (x.type.rank() >= 3) {
                    slide(x);
                } else {
                    broadcast(x);
                }
            }
            case 19, 20 -> alongAxis(x);
            default -> branch(x);
        }
    }

    private void function(Variable x) {
        List<String> forms = x.type.element().isFloat()
                ? List.of(
                        "exp(min(%s, 3))",
                        "log(abs(%s) + 1)",
                        "sqrt(abs(%s))",
                        "rsqrt(abs(%s) + 0.5)",
                        "tanh(%s)",
                        "sigmoid(%s)",
                        "erf(%s)",
                        "sin(%s)",
                        "cos(%s)",
                        "pow(abs(%s), 0.75)",
                        "1 / (abs(%s) + 2)",
                        "log1p(abs(%s))",
                        "expm1(min(%s, 3))",
                        "floor(%s * 4)",
                        "ceil(%s * 2)",
                        "round(%s * 8)",
                        "relu(-%s)")
                : List.of(
                        "abs(%s)",
                        "%s / 3",
                        "%s * 5 + 1",
                        "100 / max(%s, 1)",
                        "relu(%s - 2)",
                        "%s %% 5",
                        "100 %% (%s | 1)",
                        "%s >> 1 & 15",
                        "%1$s ^ %1$s << 3",
                        "77 >> %s");
        define(x.type, pick(forms), x);
    }

    private void select(Variable x) {
        String condition = random.nextBoolean()
                ? "%s %s %s".formatted(x, pick(List.of("<", "<=", ">", ">=", "==", "!=")), parameter(x.type))
                : "iota(shape=%s, axis=%d) < %d".formatted(x.type.shape(), axis(x), pick(SIZES));
        if (random.nextInt(4) == 0) {
            condition = "(%s) %s (iota(%s, %d) %% 3 == 1)"
                    .formatted(condition, pick(List.of("&", "|", "^")), x.type.shape(), axis(x));
        }
        define(x.type, "where(%s, %s, %s)", condition, x, like(x));
    }

    private void cast(Variable x) {
        ElementType type = pick(NUMBERS);
        define(x.type.withElement(type), "cast(%s * 7, dtype=%s)", x, type);
    }

    private void alongAxis(Variable x) {
        String function =
                pick(List.of("argmax", "argmin", "cumsum", x.type.element().isFloat() ? "softmax" : "cumsum"));
        int axis = axis(x);
        TensorType type = function.startsWith("arg")
                ? changed(x, shape -> shape.remove(axis)).withElement(ElementType.I64)
                : x.type;
        define(type, "%s(%s, axis=%d)", function, x, axis);
    }

    private void reduce(Variable x) {
        String function = pick(List.of("sum", "sum", "mean", "max", "min"));
        if (random.nextInt(5) == 0) {
            define(x.type, "%s - %s(%s)", x, function, x);
            return;
        }
        int axis = axis(x);
        Variable reduced = define(changed(x, shape -> shape.remove(axis)), "%s(%s, axis=%d)", function, x, axis);
        if (random.nextBoolean()) {
            define(x.type, "%s + broadcast(%s, axis=%d, size=%d)", x, reduced, axis, x.type.size(axis));
        }
    }

    private void broadcast(Variable x) {
        int axis = random.nextInt(x.type.rank() + 1);
        long size = size(x.type.count());
        if (x.type.rank() < 5) {
            define(changed(x, shape -> shape.add(axis, size)), "broadcast(%s, axis=%d, size=%d)", x, axis, size);
        }
    }

    private void transpose(Variable x) {
        List<Integer> permutation =
                new ArrayList<>(IntStream.range(0, x.type.rank()).boxed().toList());
        Collections.shuffle(permutation, random);
        List<Long> shape = permutation.stream().map(x.type::size).toList();
        define(TensorType.of(x.type.element(), shape), "transpose(%s, perm=%s)", x, permutation);
    }

    private void reshape(Variable x) {
        long count = x.type.count();
        long rows = divisor(count);
        define(TensorType.of(x.type.element(), rows, count / rows), "reshape(%s, [%d, %d])", x, rows, count / rows);
    }

    private void cut(Variable x) {
        int axis = axis(x);
        long size = 1 + random.nextLong(x.type.size(axis));
        long step = size == 1 || random.nextBoolean() ? 1 : 1 + random.nextLong((x.type.size(axis) - 1) / (size - 1));
        long start = random.nextLong(x.type.size(axis) - (size - 1) * step);
        Variable part = define(
                changed(x, shape -> shape.set(axis, size)),
                "slice(%s, axis=%d, start=%d, size=%d, step=%d)",
                x,
                axis,
                start,
                size,
                step);
        int then = random.nextInt(3);
        if (then == 0 && x.type.count() < MAX_ELEMENTS) {
            define(
                    changed(x, shape -> shape.set(axis, size + x.type.size(axis))),
                    "concat(%s, %s, axis=%d)",
                    part,
                    x,
                    axis);
        } else if (then == 1) {
            define(changed(part, List::removeFirst), "%s[%d]", part, random.nextLong(part.type.size(0)));
        }
    }

    /** At indices that an input gives. */
    private void gather(Variable x) {
        int axis = axis(x);
        ElementType type = pick(NUMBERS.stream().filter(ElementType::isInteger).toList());
        if (random.nextInt(4) == 0) {
            long size = 1 + random.nextLong(x.type.size(axis));
            define(
                    changed(x, shape -> shape.set(axis, size)),
                    "slice(%s, axis=%d, start=%s, size=%d)",
                    x,
                    axis,
                    parameter(TensorType.of(type)),
                    size);
            return;
        }
        List<Long> sizes = new ArrayList<>();
        long others = x.type.count() / x.type.size(axis);
        for (int rank = random.nextInt(x.type.rank() < 5 ? 3 : 2); rank > 0; rank--) {
            sizes.add(size(others));
            others *= sizes.getLast();
        }
        TensorType result = changed(x, shape -> {
            shape.remove(axis);
            shape.addAll(axis, sizes);
        });
        String indices = pick(List.of("%s", "%s", "%s / 2", x.type.size(axis) > 1 ? "max(%s, 0)" : "%s"))
                .formatted(parameter(TensorType.of(type, sizes)));
        define(result, "gather(%s, %s, axis=%d)", x, indices, axis);
    }

    private void padOrFlip(Variable x) {
        int axis = axis(x);
        long before = random.nextLong(4);
        long after = random.nextLong(3);
        if (random.nextInt(3) == 0 || x.type.count() / x.type.size(axis) * (before + after) > MAX_ELEMENTS) {
            define(x.type, "flip(%s, axis=%d)", x, axis);
            return;
        }
        String value =
                random.nextInt(5) == 0 ? parameter(TensorType.of(x.type.element())).name : pick(List.of("0", "0", "3"));
        define(
                changed(x, shape -> shape.set(axis, before + x.type.size(axis) + after)),
                "pad(%s, %d, %d, %d, %s)",
                x,
                axis,
                before,
                after,
                value);
    }

    /** A convolution or a pool, of a tensor that has 3 to 5 axes. */
    private void slide(Variable x) {
        int rank = x.type.rank() - 2;
        boolean pools = rank == 2 && random.nextInt(3) == 0;
        List<Long> size = new ArrayList<>();
        List<Long> stride = new ArrayList<>();
        List<Long> padding = new ArrayList<>();
        List<Long> dilation = new ArrayList<>();
        List<Long> out = new ArrayList<>(x.type.shape());
        for (int axis = 1; axis <= rank; axis++) {
            stride.add(random.nextLong(1, 4));
            dilation.add(pools ? 1 : random.nextLong(1, 3));
            size.add(random.nextLong(1, 5));
            long span = (size.getLast() - 1) * dilation.getLast() + 1;
            long least = Math.max(0, Math.ceilDiv(span - out.get(axis), 2));
            padding.add(Math.max(least, random.nextLong(Math.min(3, span))));
            out.set(axis, (out.get(axis) + 2 * padding.getLast() - span) / stride.getLast() + 1);
        }
        if (pools) {
            define(
                    TensorType.of(x.type.element(), out),
                    "%s_pool2d(%s, %s, %s, %s)",
                    pick(List.of("max", "avg")),
                    x,
                    size,
                    stride,
                    padding);
            return;
        }
        long channels = out.removeLast();
        long groups = pick(List.of(1L, channels, divisor(channels)));
        long outputs = groups
                * (groups == channels && random.nextInt(4) > 0
                        ? 1
                        : size(groups * out.stream().reduce(1L, Math::multiplyExact)));
        out.add(outputs);
        size.addAll(List.of(channels / groups, outputs));
        Variable kernel = parameter(TensorType.of(x.type.element(), size));
        define(
                TensorType.of(x.type.element() == ElementType.I8 ? ElementType.I32 : x.type.element(), out),
                "conv%dd(%s, %s, %s, %s, %s, %d)",
                rank,
                x,
                kernel,
                stride,
                padding,
                dilation,
                groups);
    }

    private long divisor(long count) {
        return pick(LongStream.rangeClosed(1, count)
                .filter(size -> count % size == 0)
                .boxed()
                .toList());
    }

    private void matmul(Variable x) {
        int rank = x.type.rank();

        if (rank < 2) {
            broadcast(x);
            return;
        }
        boolean left = random.nextBoolean();
        int kept = left ? rank - 2 : rank - 1;
        int summed = left ? rank - 1 : rank - 2;
        long size = size(x.type.count() / Math.min(x.type.size(kept), x.type.size(summed)));
        boolean bytes = x.type.element().bytes() == 1 && (x.type.element() == ElementType.I8 || random.nextBoolean());
        Variable other = parameter(changed(x, shape -> {
                    shape.set(kept, x.type.size(summed));
                    shape.set(summed, size);
                    if (left && random.nextBoolean()) {
                        shape.subList(0, rank - 2).clear();
                    }
                })
                .withElement(bytes ? ElementType.I8 : x.type.element()));
        TensorType type = changed(x, shape -> shape.set(summed, size));
        define(bytes ? type.withElement(ElementType.I32) : type, "matmul(%s, %s)", left ? x : other, left ? other : x);
    }

    private void loop(Variable x) {
        Variable second = like(x);
        Variable a = define(x.type, "%s", x);
        Variable b = define(x.type, "%s", second);
        String update = pick(List.of(
                "A[i] = A[i] + B[N - 1 - i]",
                "A, B = B, A - B",
                "B[i] = A[0]; A[i] = B[N - 1]",
                "A = max(A, B) + 1",
                "if i == 1 { A[i] = B[0] } else { B[0] = A[i] * 2 }"));
        long end = Math.min(x.type.size(0), 4);
        body.append("    for i in 0..%s { %s }\n"
                .formatted(
                        random.nextInt(3) > 0
                                ? end
                                : "where(%s, %d, 1)".formatted(parameter(TensorType.of(ElementType.BOOL)), end),
                        update.replace("A", a.name).replace("B", b.name).replace("N", Long.toString(x.type.size(0)))));
        define(x.type, "%s + %s", a, b);
    }

    /** Sums slices in nested loops, of which the outer may be too long to unroll. */
    private void window(Variable x) {
        int axis = axis(x);
        long rows = 1 + random.nextLong(Math.min(70, Math.ceilDiv(x.type.size(axis), 2)));
        long columns = x.type.size(axis) > 1 ? 2 : 1;
        long step = 1 + random.nextLong(Math.clamp((x.type.size(axis) - columns) / Math.max(1, rows - 1), 1, 3));
        long size = x.type.size(axis) - (rows - 1) * step - (columns - 1);
        Variable taps = parameter(TensorType.of(x.type.element(), rows, columns));
        Variable sum = define(changed(x, shape -> shape.set(axis, size)), "slice(%s, %d, 0, %d)", x, axis, size);
        body.append("    for i in 0..%d { for j in %s..%d { %s = %s + slice(%s, %d, i * %d + j, %d) * %s[i, j] } }\n"
                .formatted(rows, pick(List.of("0", "0", "i % 2")), columns, sum, sum, x, axis, step, size, taps));
    }

    private void branch(Variable x) {
        Variable other = like(x);
        Variable flag = parameter(TensorType.of(ElementType.BOOL));
        Variable result = define(x.type, "%s", x);
        body.append("    if %s { %s = %s + %s } else { %s[0] = 1 }\n".formatted(flag, result, result, other, result));
    }

    /** An earlier variable of the same type, or a new parameter. */
    private Variable like(Variable x) {
        return random.nextBoolean()
                ? parameter(x.type)
                : pick(variables.stream()
                        .filter(other -> other.type.equals(x.type))
                        .toList());
    }

    private Variable parameter(TensorType type) {
        Variable parameter = new Variable("p" + parameters.size(), type);
        parameters.add(parameter + ": " + type);
        return parameter;
    }

    @SuppressWarnings("AnnotateFormatMethod") // Some forms are picked at random.
    private Variable define(TensorType type, String form, Object... arguments) {
        variables.add(new Variable("v" + variables.size(), type));
        body.append("    var %s: %s = %s\n".formatted(variables.getLast(), type, form.formatted(arguments)));
        return variables.getLast();
    }

    private static TensorType changed(Variable x, Consumer<List<Long>> change) {
        List<Long> shape = new ArrayList<>(x.type.shape());
        change.accept(shape);
        return TensorType.of(x.type.element(), shape);
    }

    private long size(long otherElements) {
        return pick(SIZES.stream()
                .filter(size -> size == 1 || size * otherElements <= MAX_ELEMENTS)
                .toList());
    }

    private int axis(Variable x) {
        return random.nextInt(x.type.rank());
    }

    private <T> T pick(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }
}
