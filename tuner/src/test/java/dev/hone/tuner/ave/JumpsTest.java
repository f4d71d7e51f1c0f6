package dev.hone.tuner.ave;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.testing.Seeds;
import dev.hone.tuner.simt.Launches;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Seeded random nests of loops, branches and jumps take each lane along the path that they take in Java. */
class JumpsTest {
    private static final int FUNCTIONS = 12;
    private static final int THREADS = 16;
    private static final int BLOCKS = 2;

    private enum Outcome {
        NEXT,
        BREAK,
        CONTINUE,
        RETURN
    }

    /** The trace is a hash of the steps taken. */
    private static final class Lane {
        final int seed;
        final int block;
        int trace;

        Lane(int seed, int block) {
            this.seed = seed;
            this.block = block;
        }
    }

    private record Snippet(String text, Function<Lane, Outcome> run) {
        String indented() {
            return text.indent(4);
        }
    }

    private record Condition(String text, Predicate<Lane> holds) {}

    private final Random random = new Random();
    private int counters;

    @Test
    @Tag(Seeds.TAG)
    void threadsTakeTheirOwnPaths() {
        Seeds.forEach(3, (_, drawn) -> compare(drawn.nextLong()));
    }

    private void compare(long seed) {
        random.setSeed(seed);
        List<Snippet> functions =
                Stream.generate(() -> block(3, false)).limit(FUNCTIONS).toList();
        StringBuilder source = new StringBuilder("import avelang\nimport avelang.language as al\n");
        StringBuilder calls = new StringBuilder();
        for (int index = 0; index < FUNCTIONS; index++) {
            source.append(
                    "@avelang.jit\ndef f%d(seed: al.i32, block: al.i32) -> al.i32:\n    trace = 0\n%s    return trace\n"
                            .formatted(index, functions.get(index).indented()));
            calls.append("    out[%d, al.block_id(0), al.thread_id(0)] = f%d(al.thread_id(0), al.block_id(0))\n"
                    .formatted(index, index));
        }
        source.append("@avelang.jit\ndef kernel(out: al.Tensor((%d, %d, %d), al.i32)):\n%s"
                .formatted(FUNCTIONS, BLOCKS, THREADS, calls));
        TensorType type = TensorType.of(ElementType.I32, FUNCTIONS, BLOCKS, THREADS);
        Elements traces = Launches.of(
                        source.toString(),
                        "kernel",
                        Map.of(),
                        Launches.geometry(BLOCKS, THREADS),
                        new Tensor(type, new byte[(int) type.bytes()]))
                .run()
                .getFirst()
                .elements();
        for (int index = 0; index < type.count(); index++) {
            Snippet function = functions.get(index / (BLOCKS * THREADS));
            Lane lane = new Lane(index % THREADS, index / THREADS % BLOCKS);
            Outcome outcome = function.run().apply(lane);
            assertThat(traces.integer(index))
                    .as("element %d, by %s from%n%s", index, outcome, function.text())
                    .isEqualTo(lane.trace);
        }
    }

    private Snippet block(int depth, boolean inLoop) {
        List<Snippet> parts = new ArrayList<>();
        for (int count = 1 + random.nextInt(2); count > 0; count--) {
            parts.add(step());
            if (depth > 0) {
                parts.add(random.nextInt(5) < 3 ? branch(depth - 1, inLoop) : loop(depth - 1));
            }
        }
        parts.add(depth < 3 && random.nextInt(3) == 0 ? jump(inLoop) : step());
        return new Snippet(parts.stream().map(Snippet::text).collect(Collectors.joining()), lane -> {
            Outcome outcome = Outcome.NEXT;
            for (int index = 0; index < parts.size() && outcome == Outcome.NEXT; index++) {
                outcome = parts.get(index).run().apply(lane);
            }
            return outcome;
        });
    }

    private Snippet step() {
        int mark = random.nextInt(1000);
        // A shuffle from the lane itself changes no value, but cuts the branches and loops around it.
        String shuffle = mark % 16 == 0 ? "trace = al.shuffle_xor(trace, 0, 16)\n" : "";
        return new Snippet(shuffle + "trace = trace * 31 + " + mark + "\n", lane -> {
            lane.trace = lane.trace * 31 + mark;
            return Outcome.NEXT;
        });
    }

    private Snippet jump(boolean inLoop) {
        Outcome outcome = inLoop ? Outcome.values()[1 + random.nextInt(3)] : Outcome.RETURN;
        return new Snippet(
                outcome == Outcome.RETURN ? "return trace\n" : outcome.name().toLowerCase(Locale.ROOT) + "\n",
                _ -> outcome);
    }

    private Snippet branch(int depth, boolean inLoop) {
        Condition condition = switch (random.nextInt(6)) {
            case 0 -> new Condition("block == 1", lane -> lane.block == 1);
            case 1 -> new Condition("True", _ -> true);
            default -> new Condition("(trace + seed) % 3 == 0", lane -> (lane.trace + lane.seed) % 3 == 0);
        };
        Snippet whenTrue = block(depth, inLoop);
        Snippet whenFalse = random.nextBoolean() ? block(depth, inLoop) : new Snippet("pass\n", _ -> Outcome.NEXT);
        return new Snippet(
                "if %s:\n%selse:\n%s".formatted(condition.text(), whenTrue.indented(), whenFalse.indented()),
                lane -> (condition.holds().test(lane) ? whenTrue : whenFalse)
                        .run()
                        .apply(lane));
    }

    private Snippet loop(int depth) {
        boolean varies = random.nextBoolean();
        String count = varies ? "seed % 4" : "3";
        String counter = "i" + counters++;
        String head = random.nextBoolean()
                ? "for %s in al.range(%s):\n".formatted(counter, count)
                : "%1$s = 0\nwhile %1$s < %2$s:\n    %1$s += 1\n".formatted(counter, count);
        Snippet body = block(depth, true);
        return new Snippet(head + body.indented(), lane -> {
            for (int left = varies ? lane.seed % 4 : 3; left > 0; left--) {
                Outcome outcome = body.run().apply(lane);
                if (outcome == Outcome.RETURN || outcome == Outcome.BREAK) {
                    return outcome == Outcome.RETURN ? outcome : Outcome.NEXT;
                }
            }
            return Outcome.NEXT;
        });
    }
}
