package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.Knobs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The block of a matmul's result that stays in registers: some rows by some vectors. */
record RegisterTile(int rows, int vectors) {
    private static final int MAX_ROWS = 16;
    private static final int MAX_VECTORS = 8;

    /** Two pipes with a latency of four cycles need this many independent sums to stay busy. */
    private static final double ENOUGH_SUMS = 8;

    static RegisterTile forOuterProducts(Stage.Matmul matmul, int lanes, CpuOptions cpu, Choices choices) {
        long width = Math.ceilDiv(matmul.columns().fixed(), lanes);
        return choose(
                choices,
                Knobs.REGISTER_TILE,
                options(matmul.rows().fixed(), width, cpu.device().vectorRegisters()),
                matmul.rows().fixed(),
                width);
    }

    /** With a row or two, memory sets the pace, and is read fastest a cache line of each row at a time. */
    static RegisterTile forStreaming(Stage.Matmul matmul, int lanes, Choices choices) {
        long width = Math.ceilDiv(matmul.columns().fixed(), lanes);
        int line = Math.max(
                1, CpuOptions.CACHE_LINE / lanes / matmul.right().type().bytes());
        List<RegisterTile> tiles = IntStream.of(line, 1, 2, 3, 4, 6)
                .mapToObj(vectors -> new RegisterTile((int) matmul.rows().fixed(), (int) Math.min(vectors, width)))
                .toList();
        return choose(choices, Knobs.REGISTER_TILE, tiles, matmul.rows().fixed(), width);
    }

    /** Both operands are loaded as vectors, so squarer tiles are better. */
    static RegisterTile forDots(Stage.Matmul matmul, CpuOptions cpu, Choices choices) {
        List<RegisterTile> tiles = new ArrayList<>();
        for (int rows : List.of(1, 2, 3, 4, 6, 8)) {
            for (int columns : List.of(1, 2, 3, 4, 6, 8)) {
                if (rows <= matmul.rows().fixed()
                        && columns <= matmul.columns().fixed()
                        && rows * columns + Math.min(rows, columns)
                                < cpu.device().vectorRegisters()) {
                    tiles.add(new RegisterTile(rows, columns));
                }
            }
        }
        tiles.sort(Comparator.comparingDouble(
                tile -> (double) Math.ceilDiv(matmul.rows().fixed(), tile.rows)
                        * Math.ceilDiv(matmul.columns().fixed(), tile.vectors)
                        * (tile.rows * tile.vectors + tile.rows + tile.vectors)));
        return choose(
                choices,
                Knobs.DOT_TILE,
                tiles.stream().limit(6).toList(),
                matmul.rows().fixed(),
                matmul.columns().fixed());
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
    private static List<RegisterTile> options(long height, long width, int registers) {
        List<RegisterTile> tiles = new ArrayList<>();
        for (int vectors = 1; vectors <= Math.min(width, MAX_VECTORS); vectors++) {
            // Beside the sums there is a register for each vector of the right operand, and one for the left.
            int max = (int) Math.min(height, Math.min(MAX_ROWS, (registers - 1 - vectors) / vectors));
            for (int rows = max; rows > 0; rows--) {
                if (rows == max || (rows % 2 == 0 && 2 * rows > max) || (height % rows == 0 && 2 * rows >= max)) {
                    tiles.add(new RegisterTile(rows, vectors));
                }
            }
        }
        return tiles.stream()
                .sorted(Comparator.comparingDouble(tile -> tile.cycles(height, width)))
                .limit(8)
                .toList();
    }

    /** An estimate for one step of K over the whole result, edge tiles included. */
    private double cycles(long height, long width) {
        long across = width / vectors;
        long down = height / rows;
        return down * (across * cycles(rows, vectors) + cycles(rows, (int) (width % vectors)))
                + across * cycles((int) (height % rows), vectors)
                + cycles((int) (height % rows), (int) (width % vectors));
    }

    private static double cycles(int rows, int vectors) {
        // A vector load weighs more than a scalar one, since it takes a whole cache line.
        return rows * vectors == 0 ? 0 : Math.max(rows * vectors, ENOUGH_SUMS) / 2 + 0.15 * rows + 0.3 * vectors;
    }
}
