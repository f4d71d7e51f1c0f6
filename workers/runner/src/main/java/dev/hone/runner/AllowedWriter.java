package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Turns one output's {@link Tolerances} into {@link AllowedFiles} a part at a time, and frees each part's memory as it goes. */
record AllowedWriter(TensorType type, Tolerances tolerances, Tolerances.Rule rule, List<Elements> inputs) {
    private static final int BLOCKS_IN_PART = 1024;

    /** A smaller output is not worth comparing with the inputs. */
    private static final long MIN_COPIED_BYTES = 1 << 20;

    /**
     * @param highest the same file as {@code lowest}, if the rule allows one value only
     * @param observer sees the allowed values of every part, while they last
     */
    AllowedFiles write(Path lowest, Path highest, BiConsumer<AllowedValues, Stripe> observer) throws IOException {
        Optional<AllowedFiles.Copied> copied = copied();
        BitSet holes = copied.map(AllowedFiles.Copied::blocks).orElseGet(BitSet::new);
        try (Arena arena = Arena.ofShared();
                FileChannel low = RawFiles.create(lowest);
                FileChannel high = RawFiles.create(highest)) {
            AllowedValues allowed = new AllowedValues(zeros(arena), zeros(arena));
            int blocks = Math.toIntExact(Math.ceilDiv(type.count(), AllowedFiles.BLOCK));
            for (int first = 0; first < blocks; first += BLOCKS_IN_PART) {
                int end = Math.min(blocks, first + BLOCKS_IN_PART);
                Stripe part = stripe(first, end);
                part.split().forEach(stripe -> rule.allow(allowed, stripe));
                observer.accept(allowed, part);
                for (int from = holes.nextClearBit(first); from < end; ) {
                    int hole = holes.nextSetBit(from);
                    int to = hole < 0 ? end : Math.min(hole, end);
                    write(low, allowed.lowest(), stripe(from, to));
                    write(high, allowed.highest(), stripe(from, to));
                    from = holes.nextClearBit(to);
                }
                Pages.discard(part.of(allowed.lowest()));
                Pages.discard(part.of(allowed.highest()));
                tolerances.discard(part);
            }
        }
        return new AllowedFiles(type, lowest.toString(), highest.toString(), copied);
    }

    /** The blocks that are copies of one input, for the input that has the most. */
    private Optional<AllowedFiles.Copied> copied() {
        if (type.bytes() < MIN_COPIED_BYTES) {
            return Optional.empty();
        }
        return rule.aroundCopies()
                .flatMap(radius -> IntStream.range(0, inputs.size())
                        .filter(input -> inputs.get(input).type() == type.element()
                                && inputs.get(input).count() == type.count())
                        .mapToObj(input -> new AllowedFiles.Copied(input, copies(inputs.get(input)), radius))
                        .filter(each -> !each.blocks().isEmpty())
                        .reduce((best, next) ->
                                next.blocks().cardinality() > best.blocks().cardinality() ? next : best));
    }

    private BitSet copies(Elements input) {
        return IntStream.range(0, (int) (type.count() / AllowedFiles.BLOCK))
                .parallel()
                .filter(block -> tolerances.isCopy(input, stripe(block, block + 1)))
                .collect(BitSet::new, BitSet::set, BitSet::or);
    }

    private Stripe stripe(int firstBlock, int endBlock) {
        return new Stripe(
                (long) firstBlock * AllowedFiles.BLOCK, Math.min(type.count(), (long) endBlock * AllowedFiles.BLOCK));
    }

    private Elements zeros(Arena arena) {
        return new Elements(type.element(), Pages.zeros(arena, type.bytes()));
    }

    private void write(FileChannel file, Elements values, Stripe stripe) throws IOException {
        MemorySegment memory = stripe.of(values);
        RawFiles.write(file, stripe.from() * type.element().bytes(), memory);
    }
}
