package dev.hone.tuner.lowering;

import dev.hone.model.ElementType;
import dev.hone.model.Extent;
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
    private static final List<Long> MAXIMA = List.of(3L, 9L, 17L, 33L, 40L, 70L, 130L, 200L);
    private static final long MAX_ELEMENTS = 70_000;
    private static final long MAX_ITERATIONS = 20;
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
    /** The ranged sizes, which are constexprs that the caller declares. */
    private final List<Extent> ranged;

    private Random random;

    private RandomProgram(long seed, List<Extent.Symbol> sizes) {
        random = new Random(new SplittableRandom(seed).nextLong());
        ranged = sizes.stream().map(Extent::of).toList();
        List<Extent> shape = new ArrayList<>(ranged);
        for (int rank = 1 + random.nextInt(4); shape.size() < rank; ) {
            shape.add(size(Extent.product(shape).max()));
        }
        Collections.shuffle(shape, random);
        variables.add(parameter(new TensorType(random.nextBoolean() ? ElementType.F32 : pick(NUMBERS), shape)));
    }

    /** With one or two ranged sizes, which stand alone, in sums and in products, in any axes and as numbers. */
    static RangedSource ranged(long first, List<Long> seeds) {
        Random random = new Random(new SplittableRandom(first).nextLong());
        List<Extent.Symbol> sizes = Stream.of("T", "U")
                .limit(random.nextInt(3) == 0 ? 2 : 1)
                .map(name -> RangedSource.drawRange(name, MAXIMA.get(random.nextInt(MAXIMA.size())), random))
                .toList();
        return RangedSource.of(of(first, seeds, sizes), sizes);
    }

    public static String of(long first, List<Long> seeds) {
        return of(first, seeds, List.of());
    }

    private static String of(long first, List<Long> seeds, List<Extent.Symbol> sizes) {
        RandomProgram program = new RandomProgram(first, sizes);
        for (long seed : seeds) {
            program.random = new Random(new SplittableRandom(seed ^ first).nextLong());
            program.statement(program.variables.getLast());
        }
        Variable last = program.variables.getLast();
        Variable other = program.pick(program.variables);
        Random ending = new Random(new SplittableRandom(~first).nextLong());
        if (!last.type.isScalar() && ending.nextInt(3) == 0) {
            RandomUpdates updates = new RandomUpdates(last.name, last.type, last + ", " + other);
            return SourceText.format(
                    "func f(%s, %s) -> (%s, %s, %s) {\n%s%s}\n",
                    String.join(", ", program.parameters),
                    updates.parameters(),
                    last.type,
                    other.type,
                    updates.resultTypes(),
                    program.body,
                    updates.statements(ending));
        }
        return SourceText.format(
                "func f(%s) -> (%s, %s) {\n%s    return %s, %s\n}\n",
                String.join(", ", program.parameters), last.type, other.type, program.body, last, other);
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
        if (sometimesRanged()) {
            Extent size = pick(ranged);
            List<String> forms = x.type.element().isFloat()
                    ? List.of("%s / %s", "%s * rsqrt(%s)", "%s + 1.0 / %s")
                    : size.max() > Byte.MAX_VALUE ? List.of("%s + %s %% 7") : List.of("%s / %s", "%s %% %s", "%s + %s");
            define(x.type, pick(forms), x, size);
            return;
        }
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
                ? SourceText.format("%s %s %s", x, pick(List.of("<", "<=", ">", ">=", "==", "!=")), parameter(x.type))
                : SourceText.format("iota(shape=%s, axis=%d) < %s", x.type.extents(), axis(x), size(1));
        if (random.nextInt(4) == 0) {
            condition = SourceText.format(
                    "(%s) %s (iota(%s, %d) %% 3 == 1)",
                    condition, pick(List.of("&", "|", "^")), x.type.extents(), axis(x));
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
            define(x.type, "%s + broadcast(%s, axis=%d, size=%s)", x, reduced, axis, x.type.extent(axis));
        }
    }

    private void broadcast(Variable x) {
        int axis = random.nextInt(x.type.rank() + 1);
        Extent size = size(x.type.elements().max());
        if (x.type.rank() < 5) {
            define(changed(x, shape -> shape.add(axis, size)), "broadcast(%s, axis=%d, size=%s)", x, axis, size);
        }
    }

    private void transpose(Variable x) {
        List<Integer> permutation =
                new ArrayList<>(IntStream.range(0, x.type.rank()).boxed().toList());
        Collections.shuffle(permutation, random);
        List<Extent> shape = permutation.stream().map(x.type::extent).toList();
        define(new TensorType(x.type.element(), shape), "transpose(%s, perm=%s)", x, permutation);
    }

    private void reshape(Variable x) {
        Extent count = x.type.elements();
        Extent rows = count.isFixed()
                ? divisor(count)
                : Extent.product(x.type.extents().stream()
                        .map(extent -> random.nextBoolean() ? extent : divisor(extent))
                        .toList());
        List<Extent> shape = List.of(rows, count.wholeMultiples(rows));
        define(new TensorType(x.type.element(), shape), "reshape(%s, %s)", x, shape);
    }

    /** Of a slice. */
    private record Cut(Extent start, Extent size, long step) {}

    /** One that fits the shortest axis, and that may move or grow with the axis. */
    private Cut cut(Extent length) {
        long least = length.min();
        long size = 1 + random.nextLong(least);
        long step = size == 1 || random.nextBoolean() ? 1 : 1 + random.nextLong((least - 1) / (size - 1));
        Extent start = Extent.of(random.nextLong(least - (size - 1) * step));
        Extent spare = length.minus(least);
        return switch (length.isFixed() ? 0 : random.nextInt(5)) {
            case 0 -> new Cut(start, Extent.of(size), step);
            case 1 -> new Cut(start.plus(spare), Extent.of(size), step);
            case 2 -> new Cut(length.floorDiv(2), length.minus(length.floorDiv(2)), 1);
            case 3 -> new Cut(Extent.ZERO, length.ceilDiv(2), 2);
            default -> new Cut(start, spare.floorDiv(step).plus(size), step);
        };
    }

    private void cut(Variable x) {
        int axis = axis(x);
        Cut cut = cut(x.type.extent(axis));
        Extent size = cut.size;
        Variable part = define(
                changed(x, shape -> shape.set(axis, size)),
                "slice(%s, axis=%d, start=%s, size=%s, step=%d)",
                x,
                axis,
                cut.start,
                size,
                cut.step);
        int then = random.nextInt(3);
        if (then == 0 && x.type.elements().max() < MAX_ELEMENTS) {
            define(
                    changed(x, shape -> shape.set(axis, size.plus(x.type.extent(axis)))),
                    "concat(%s, %s, axis=%d)",
                    part,
                    x,
                    axis);
        } else if (then == 1) {
            Extent rows = part.type.extent(0);
            Extent index = Extent.of(random.nextLong(rows.min()));
            define(
                    changed(part, List::removeFirst),
                    "%s[%s]",
                    part,
                    sometimesRanged() ? rows.minus(1).minus(index) : index);
        }
    }

    /** At indices that an input gives. */
    private void gather(Variable x) {
        int axis = axis(x);
        ElementType type = pick(NUMBERS.stream().filter(ElementType::isInteger).toList());
        if (random.nextInt(4) == 0) {
            Extent length = x.type.extent(axis);
            Extent size = Extent.of(1 + random.nextLong(length.min()))
                    .plus(sometimesRanged() ? length.minus(length.min()) : Extent.ZERO);
            define(
                    changed(x, shape -> shape.set(axis, size)),
                    "slice(%s, axis=%d, start=%s, size=%s)",
                    x,
                    axis,
                    parameter(TensorType.of(type)),
                    size);
            return;
        }
        List<Extent> sizes = new ArrayList<>();
        long others = others(x, axis);
        for (int rank = random.nextInt(x.type.rank() < 5 ? 3 : 2); rank > 0; rank--) {
            sizes.add(size(others));
            others *= sizes.getLast().max();
        }
        TensorType result = changed(x, shape -> {
            shape.remove(axis);
            shape.addAll(axis, sizes);
        });
        String indices = pick(List.of("%s", "%s", "%s / 2", x.type.extent(axis).min() > 1 ? "max(%s, 0)" : "%s"))
                .formatted(parameter(new TensorType(type, sizes)));
        define(result, "gather(%s, %s, axis=%d)", x, indices, axis);
    }

    private void padOrFlip(Variable x) {
        int axis = axis(x);
        long before = random.nextLong(4);
        long after = random.nextLong(3);
        if (random.nextInt(3) == 0 || others(x, axis) * (before + after) > MAX_ELEMENTS) {
            define(x.type, "flip(%s, axis=%d)", x, axis);
            return;
        }
        String value =
                random.nextInt(5) == 0 ? parameter(TensorType.of(x.type.element())).name : pick(List.of("0", "0", "3"));
        define(
                changed(x, shape -> shape.set(axis, x.type.extent(axis).plus(before + after))),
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
        List<Extent> out = new ArrayList<>(x.type.extents());
        for (int axis = 1; axis <= rank; axis++) {
            stride.add(random.nextLong(1, 4));
            dilation.add(pools ? 1 : random.nextLong(1, 3));
            size.add(random.nextLong(1, 5));
            long span = (size.getLast() - 1) * dilation.getLast() + 1;
            long least = Math.max(0, Math.ceilDiv(span - out.get(axis).min(), 2));
            padding.add(Math.max(least, random.nextLong(Math.min(3, span))));
            out.set(
                    axis,
                    out.get(axis)
                            .plus(2 * padding.getLast() - span)
                            .floorDiv(stride.getLast())
                            .plus(1));
        }
        if (pools) {
            define(
                    new TensorType(x.type.element(), out),
                    "%s_pool2d(%s, %s, %s, %s)",
                    pick(List.of("max", "avg")),
                    x,
                    size,
                    stride,
                    padding);
            return;
        }
        Extent channels = out.removeLast();
        Extent groups = pick(List.of(Extent.ONE, channels, channels.isFixed() ? divisor(channels) : Extent.ONE));
        Extent outputs = groups.equals(channels) && random.nextInt(4) > 0
                ? groups
                : groups.times(size(groups.times(Extent.product(out)).max()));
        out.add(outputs);
        List<Extent> taps = new ArrayList<>(Extent.listOf(size));
        taps.addAll(List.of(channels.wholeMultiples(groups), outputs));
        Variable kernel = parameter(new TensorType(x.type.element(), taps));
        define(
                new TensorType(x.type.element() == ElementType.I8 ? ElementType.I32 : x.type.element(), out),
                "conv%dd(%s, %s, %s, %s, %s, %s)",
                rank,
                x,
                kernel,
                stride,
                padding,
                dilation,
                groups);
    }

    /** A fixed one. */
    private Extent divisor(Extent count) {
        return Extent.of(pick(LongStream.rangeClosed(1, count.factor())
                .filter(count::isMultipleOf)
                .boxed()
                .toList()));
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
        Extent size = size(Math.max(others(x, kept), others(x, summed)));
        boolean bytes = x.type.element().bytes() == 1 && (x.type.element() == ElementType.I8 || random.nextBoolean());
        Variable other = parameter(changed(x, shape -> {
                    shape.set(kept, x.type.extent(summed));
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
        Extent rows = x.type.extent(0);
        Extent end = sometimesRanged() && rows.max() <= MAX_ITERATIONS ? rows : rows.atMost(Extent.of(4));
        body.append(SourceText.format(
                "    for i in 0..%s { %s }\n",
                random.nextInt(3) > 0
                        ? end
                        : SourceText.format("where(%s, %s, 1)", parameter(TensorType.of(ElementType.BOOL)), end),
                update.replace("A", a.name).replace("B", b.name).replace("N", SourceText.of(rows))));
        define(x.type, "%s + %s", a, b);
    }

    /** Sums slices in nested loops, of which the outer may be too long to unroll. */
    private void window(Variable x) {
        int axis = axis(x);
        long least = x.type.extent(axis).min();
        long rows = 1 + random.nextLong(Math.min(70, Math.ceilDiv(least, 2)));
        long columns = least > 1 ? 2 : 1;
        long step = 1 + random.nextLong(Math.clamp((least - columns) / Math.max(1, rows - 1), 1, 3));
        Extent size = x.type.extent(axis).minus((rows - 1) * step + columns - 1);
        Variable taps = parameter(TensorType.of(x.type.element(), rows, columns));
        Variable sum = define(changed(x, shape -> shape.set(axis, size)), "slice(%s, %d, 0, %s)", x, axis, size);
        body.append(SourceText.format(
                "    for i in 0..%d { for j in %s..%d { %s = %s + slice(%s, %d, i * %d + j, %s) * %s[i, j] } }\n",
                rows, pick(List.of("0", "0", "i % 2")), columns, sum, sum, x, axis, step, size, taps));
    }

    private void branch(Variable x) {
        Variable other = like(x);
        Variable flag = parameter(TensorType.of(ElementType.BOOL));
        Variable result = define(x.type, "%s", x);
        body.append(SourceText.format(
                "    if %s { %s = %s + %s } else { %s[0] = 1 }\n", flag, result, result, other, result));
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
        parameters.add(SourceText.format("%s: %s", parameter, type));
        return parameter;
    }

    @SuppressWarnings("AnnotateFormatMethod") // Some forms are picked at random.
    private Variable define(TensorType type, String form, Object... arguments) {
        variables.add(new Variable("v" + variables.size(), type));
        body.append(SourceText.format(
                "    var %s: %s = %s\n", variables.getLast(), type, SourceText.format(form, arguments)));
        return variables.getLast();
    }

    private static TensorType changed(Variable x, Consumer<List<Extent>> change) {
        List<Extent> shape = new ArrayList<>(x.type.extents());
        change.accept(shape);
        return new TensorType(x.type.element(), shape);
    }

    /** The most elements that lie across an axis. */
    private static long others(Variable x, int axis) {
        return changed(x, shape -> shape.remove(axis)).elements().max();
    }

    /** It draws nothing for a program with no ranges. */
    private boolean sometimesRanged() {
        return !ranged.isEmpty() && random.nextInt(3) == 0;
    }

    private Extent size(long otherElements) {
        if (sometimesRanged()) {
            Extent one = pick(ranged);
            Extent other = pick(ranged);
            Extent size = pick(List.of(one, one, one, one.plus(1), one.times(3), one.plus(other), one.times(other)));
            if (size.max() * otherElements <= MAX_ELEMENTS) {
                return size;
            }
        }
        return Extent.of(pick(SIZES.stream()
                .filter(size -> size == 1 || size * otherElements <= MAX_ELEMENTS)
                .toList()));
    }

    private int axis(Variable x) {
        return random.nextInt(x.type.rank());
    }

    private <T> T pick(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }
}
