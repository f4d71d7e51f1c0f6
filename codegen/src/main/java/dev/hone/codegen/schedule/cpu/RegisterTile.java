package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The block of a matmul's result that stays in registers: some rows by some vectors. */
record RegisterTile(int rows, int vectors) {
    private static final int MAX_ROWS = 16;
    private static final int MAX_VECTORS = 8;

    /** Over a ranged M, a taller tile needs code for too many heights. Over a ranged K, it needs an address for each row. */
    private static final int MAX_RANGED_ROWS = 9;

    private static final int MAX_STREAMED_ROWS = 4;
    private static final int SAMPLES_PER_OCTAVE = 7;

    /** Two pipes with a latency of four cycles need this many independent sums to stay busy. */
    private static final int ENOUGH_SUMS = 8;

    static RegisterTile forOuterProducts(Stage.Matmul matmul, int lanes, CpuOptions cpu, Choices choices) {
        return choose(
                choices,
                Knobs.REGISTER_TILE,
                options(matmul, lanes, cpu.device().vectorRegisters()),
                matmul.rows().max(),
                Math.ceilDiv(matmul.columns().max(), lanes));
    }

    /** With a row or two, memory sets the pace, and is read fastest a cache line of each row at a time. */
    static RegisterTile forStreaming(Stage.Matmul matmul, int lanes, Choices choices) {
        int rows = (int) Math.min(matmul.rows().max(), MAX_STREAMED_ROWS);
        long width = Math.ceilDiv(matmul.columns().max(), lanes);
        int line = Math.max(
                1, CpuOptions.CACHE_LINE / lanes / matmul.right().type().bytes());
        List<RegisterTile> tiles = IntStream.of(line, 1, 2, 3, 4, 6)
                .mapToObj(vectors -> new RegisterTile(rows, (int) Math.min(vectors, width)))
                .toList();
        return choose(choices, Knobs.REGISTER_TILE, tiles, matmul.rows().max(), width);
    }

    /** Both operands are loaded as vectors, so squarer tiles are better. */
    static RegisterTile forDots(Stage.Matmul matmul, CpuOptions cpu, Choices choices) {
        List<RegisterTile> tiles = new ArrayList<>();
        for (int rows : List.of(1, 2, 3, 4, 6, 8)) {
            for (int columns : List.of(1, 2, 3, 4, 6, 8)) {
                if (rows <= matmul.rows().max()
                        && columns <= matmul.columns().max()
                        && rows * columns + Math.min(rows, columns)
                                < cpu.device().vectorRegisters()) {
                    tiles.add(new RegisterTile(rows, columns));
                }
            }
        }
        return choose(
                choices,
                Knobs.DOT_TILE,
                cheapest(tiles, 6, matmul, tile -> tile.dotCost(matmul)),
                matmul.rows().max(),
                matmul.columns().max());
    }

    /** Like those that stream: a few rows by a cache line. */
    boolean isSmall() {
        return rows <= MAX_STREAMED_ROWS && rows * vectors <= ENOUGH_SUMS;
    }

    /**
     * Past the whole tiles of a ranged N, the columns go in tiles of at most this many vectors. Each width needs code at each
     * height, so where the heights are several, those tiles are only as wide as keeps the CPU busy.
     */
    int edgeVectors(Stage.Matmul matmul) {
        return EvenAxis.isEven(matmul.rows(), rows) ? Math.min(vectors, Math.ceilDiv(ENOUGH_SUMS, rows)) : vectors;
    }

    private static RegisterTile choose(
            Choices choices, Knob.Tile knob, List<RegisterTile> options, long height, long width) {
        Knob.Tile.Size size = choices.tile(
                knob,
                options.stream()
                        .map(tile -> new Knob.Tile.Size(tile.rows, tile.vectors))
                        .toList());
        return new RegisterTile((int) Math.min(size.height(), height), (int) Math.min(size.width(), width));
    }

    /** The tiles that fit the registers, the likeliest first. */
    private static List<RegisterTile> options(Stage.Matmul matmul, int lanes, int registers) {
        Extent height = matmul.rows();
        long tallest = Math.min(height.max(), height.isFixed() && matmul.k().isFixed() ? MAX_ROWS : MAX_RANGED_ROWS);
        long widest = Math.min(Math.ceilDiv(matmul.columns().max(), lanes), MAX_VECTORS);
        List<RegisterTile> tiles = new ArrayList<>();
        for (int vectors = 1; vectors <= widest; vectors++) {
            // Beside the sums there is a register for each vector of the right operand, and one for the left.
            int max = (int) Math.min(tallest, (registers - 1 - vectors) / vectors);
            for (int rows = max; rows > 0; rows--) {
                if (rows == max
                        || (rows % 2 == 0 && 2 * rows > max)
                        || (height.isMultipleOf(rows) && 2 * rows >= max)) {
                    tiles.add(new RegisterTile(rows, vectors));
                }
            }
        }
        return cheapest(tiles, 8, matmul, tile -> tile.cost(matmul, lanes));
    }

    /** Estimates one step of K over a whole result of some rows and columns, edge tiles included. */
    private interface Cost {
        double at(long m, long n);
    }

    /** By their cost for each element, over the sizes around a typical call's. */
    private static List<RegisterTile> cheapest(
            List<RegisterTile> tiles, int count, Stage.Matmul matmul, Function<RegisterTile, Cost> model) {
        long[] heights = samples(matmul.rows());
        long[] widths = samples(matmul.columns());
        double smallest = (double) heights[0] * widths[0];
        Map<RegisterTile, Double> costs = tiles.stream().collect(Collectors.toMap(tile -> tile, tile -> {
            Cost cost = model.apply(tile);
            double sum = 0;
            for (long m : heights) {
                for (long n : widths) {
                    sum += cost.at(m, n) * (smallest / ((double) m * n));
                }
            }
            return sum;
        }));
        return tiles.stream()
                .sorted(Comparator.comparing(costs::get))
                .limit(count)
                .toList();
    }

    /** Sizes from half the typical one to twice it, in equal ratios. */
    private static long[] samples(Extent size) {
        long typical = size.typical();
        long unit = size.factor();
        long min = Math.max(1, size.min());
        long max = size.max();
        return IntStream.rangeClosed(-SAMPLES_PER_OCTAVE, SAMPLES_PER_OCTAVE)
                .mapToDouble(step -> typical * StrictMath.pow(2, (double) step / SAMPLES_PER_OCTAVE))
                .mapToLong(near -> Math.clamp(Math.round(near / unit) * unit, min, max))
                .distinct()
                .toArray();
    }

    private Cost dotCost(Stage.Matmul matmul) {
        boolean evenRows = EvenAxis.isEven(matmul.rows(), rows);
        boolean evenColumns = EvenAxis.isEven(matmul.columns(), vectors);
        return (m, n) -> {
            double down = (double) Math.ceilDiv(m, rows);
            double across = (double) Math.ceilDiv(n, vectors);
            double height = evenRows ? m / down : rows;
            double width = evenColumns ? n / across : vectors;
            return down * across * (height * width + height + width);
        };
    }

    private Cost cost(Stage.Matmul matmul, int lanes) {
        boolean even = EvenAxis.isEven(matmul.rows(), rows);
        boolean known = matmul.columns().isFixed();
        int piece = known ? vectors : edgeVectors(matmul);
        // Of tiles that are about as fast, the one with the fewest heights compiles soonest. But where the rows are
        // few,
        // each pass over the right operand counts.
        double weight = even && matmul.rows().typical() > 2 * MAX_RANGED_ROWS ? 1 + 0.003 * rows : 1;
        return (m, n) -> {
            long down = even ? Math.ceilDiv(m, rows) : m / rows;
            double height = even ? (double) m / down : rows;
            double lastHeight = (double) (even ? 0 : m % rows);
            long width = Math.ceilDiv(n, lanes);
            long across = (known ? width : n / lanes) / vectors;
            long edge = width - across * vectors;
            return weight
                    * (down * (across * cycles(height, vectors) + edgeCycles(height, edge, piece))
                            + across * cycles(lastHeight, vectors)
                            + edgeCycles(lastHeight, edge, piece));
        };
    }

    private static double edgeCycles(double rows, long vectors, int piece) {
        long whole = vectors / piece;
        return whole * cycles(rows, piece) + cycles(rows, (int) (vectors % piece));
    }

    private static double cycles(double rows, int vectors) {
        // A vector load weighs more than a scalar one, since it takes a whole cache line.
        return rows * vectors == 0 ? 0 : Math.max(rows * vectors, ENOUGH_SUMS) / 2 + 0.15 * rows + 0.3 * vectors;
    }
}
