package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Stage;
import dev.hone.model.HoneException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The block of a matmul's result that stays in registers: some rows by some vectors. */
record RegisterTile(int rows, int vectors) {
    private static final int MOST_ROWS = 16;
    private static final int MOST_VECTORS = 8;

    /** Two pipes with a latency of four cycles need this many independent sums to stay busy. */
    private static final double ENOUGH_SUMS = 8;

    static RegisterTile forOuterProducts(Stage.Product product, int lanes, Cpu cpu, Choices choices) {
        long width = Math.ceilDiv(product.columns(), lanes);
        return choose(
                choices, "tile", options(product.rows(), width, cpu.device().vectorRegisters()), product.rows(), width);
    }

    /** With a row or two, memory sets the pace, and is read fastest a cache line of each row at a time. */
    static RegisterTile forStreaming(Stage.Product product, int lanes, Choices choices) {
        long width = Math.ceilDiv(product.columns(), lanes);
        int line = Math.max(1, Cpu.CACHE_LINE / lanes / product.right().type().bytes());
        List<RegisterTile> tiles = IntStream.of(line, 1, 2, 3, 4, 6)
                .mapToObj(vectors -> new RegisterTile((int) product.rows(), (int) Math.min(vectors, width)))
                .toList();
        return choose(choices, "tile", tiles, product.rows(), width);
    }

    /** Both operands are loaded as vectors, so squarer tiles are better. */
    static RegisterTile forDots(Stage.Product product, Cpu cpu, Choices choices) {
        List<RegisterTile> tiles = new ArrayList<>();
        for (int rows : List.of(1, 2, 3, 4, 6, 8)) {
            for (int columns : List.of(1, 2, 3, 4, 6, 8)) {
                if (rows <= product.rows()
                        && columns <= product.columns()
                        && rows * columns + Math.min(rows, columns)
                                < cpu.device().vectorRegisters()) {
                    tiles.add(new RegisterTile(rows, columns));
                }
            }
        }
        tiles.sort(Comparator.comparingDouble(tile -> (double) Math.ceilDiv(product.rows(), tile.rows)
                * Math.ceilDiv(product.columns(), tile.vectors)
                * (tile.rows * tile.vectors + tile.rows + tile.vectors)));
        return choose(choices, "dot_tile", tiles.stream().limit(6).toList(), product.rows(), product.columns());
    }

    private static RegisterTile choose(
            Choices choices, String knob, List<RegisterTile> options, long height, long width) {
        String text = choices.choose(knob, options);
        Matcher sizes = Pattern.compile("([1-9][0-9]?)x([1-9][0-9]?)").matcher(text);
        if (!sizes.matches()) {
            throw HoneException.usage("%s needs a height and a width from 1 to 99, such as 6x2, not '%s'"
                    .formatted(choices.fullName(knob), text));
        }
        return new RegisterTile((int) Math.min(Integer.parseInt(sizes.group(1)), height), (int)
                Math.min(Integer.parseInt(sizes.group(2)), width));
    }

    /** The tiles that fit the registers, the likeliest first. */
    private static List<RegisterTile> options(long height, long width, int registers) {
        List<RegisterTile> tiles = new ArrayList<>();
        for (int vectors = 1; vectors <= Math.min(width, MOST_VECTORS); vectors++) {
            // Beside the sums there is a register for each vector of the right operand, and one for the left.
            int most = (int) Math.min(height, Math.min(MOST_ROWS, (registers - 1 - vectors) / vectors));
            for (int rows = most; rows > 0; rows--) {
                if (rows == most || (rows % 2 == 0 && 2 * rows > most) || (height % rows == 0 && 2 * rows >= most)) {
                    tiles.add(new RegisterTile(rows, vectors));
                }
            }
        }
        return tiles.stream()
                .sorted(Comparator.comparingDouble(tile -> tile.cycles(height, width)))
                .limit(8)
                .toList();
    }

    /** An estimate for one step of depth over the whole result, edge tiles included. */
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

    @Override
    public String toString() {
        return rows + "x" + vectors;
    }
}
