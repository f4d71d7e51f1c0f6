package dev.hone.tuner.lowering;

import dev.hone.model.Extent;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A function {@code f}, its ranges, and the sizes to try it at.
 *
 * @param calls for each try, a value of each size
 */
public record RangedSource(String source, List<Extent.Symbol> sizes, List<List<Long>> calls) {
    /** The lengths of vectors, and of the usual tiles. */
    private static final List<Long> TILES = List.of(4L, 6L, 8L, 16L, 32L, 64L, 128L, 256L, 1024L);

    /**
     * Tried at both ends, on either side of a multiple of a tile, and at a seeded size. A size that {@code f} does not
     * declare becomes a constexpr of it.
     */
    public static RangedSource of(String source, List<Extent.Symbol> sizes) {
        String declarations = sizes.stream()
                .map(size -> size.name() + ": constexpr")
                .filter(declaration ->
                        !source.substring(source.indexOf("func f(")).contains(declaration))
                .map(declaration -> declaration + ", ")
                .collect(Collectors.joining());
        Random random = new Random(source.hashCode());
        Stream<Function<Extent.Symbol, Long>> picks = Stream.of(
                Extent.Symbol::min,
                Extent.Symbol::max,
                size -> nearMultiple(size, -random.nextInt(2), random),
                size -> nearMultiple(size, 1, random),
                size -> allowed(size, random.nextLong(size.min(), size.max() + 1)));
        return new RangedSource(
                source.replace("func f(", "func f(" + declarations),
                sizes,
                picks.map(pick -> sizes.stream().map(pick).toList()).distinct().toList());
    }

    private static long nearMultiple(Extent.Symbol size, int steps, Random random) {
        List<Long> tiles = TILES.stream().filter(tile -> tile < size.max()).toList();
        long tile = tiles.isEmpty() ? 1 : tiles.get(random.nextInt(tiles.size()));
        long multiple = Math.max(1, random.nextLong(size.min(), size.max()) / tile) * tile;
        return allowed(size, multiple + steps * size.multipleOf());
    }

    private static long allowed(Extent.Symbol size, long near) {
        return Math.clamp(near - near % size.multipleOf(), size.min(), size.max());
    }

    /** A range that ends near some size, and whose typical size may lie anywhere in it. */
    static Extent.Symbol drawRange(String name, long largest, Random random) {
        long multipleOf = Math.min(
                Long.highestOneBit(Math.max(1, largest / 2)), random.nextInt(3) > 0 ? 1 : 2 << random.nextInt(4));
        long last = Math.max(2, largest / multipleOf);
        long first = random.nextBoolean() ? 1 : random.nextLong(1, last);
        long typical = random.nextBoolean() ? last : random.nextLong(first, last + 1);
        return new Extent.Symbol(name, first * multipleOf, last * multipleOf, typical * multipleOf, multipleOf);
    }
}
