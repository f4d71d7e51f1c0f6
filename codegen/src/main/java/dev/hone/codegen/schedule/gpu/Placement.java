package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides which steps run in a single block, since no host code runs between launches.
 *
 * <ul>
 *   <li>A step of a few elements does, so that a run of them costs one launch.
 *   <li>A loop does, with all that it holds, unless it has large steps and bounds that follow from the sizes. It then becomes launches for
 *       each iteration.
 *   <li>A branch does, unless it has large steps. Each launch of its arms then tests the condition.
 * </ul>
 *
 * <p>Ranged sizes count at their largest, since a needless launch costs far less than a large step in one block.
 */
final class Placement {
    static final long TINY = 64;

    /** One block takes about as long over this many points as a few launches cost. */
    private static final long LARGE = 1 << 13;

    /** Bounds compile time. */
    private static final long MAX_UNROLLED_STEPS = 128;

    /** Bounds the list of launches that repeats a loop's body. */
    private static final long MAX_REPEATED_STEPS = 1 << 13;

    /** The first index of a loop, and its iterations. */
    record Range(Extent start, Extent count) {}

    private final Fusion fusion;

    private final Set<Step> singleBlock = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<Value> singleBlockValues = new HashSet<>();

    Placement(Fusion fusion) {
        this.fusion = fusion;

        visit(fusion.graph().body(), false);
    }

    boolean isSingleBlock(Step step) {
        return singleBlock.contains(step);
    }

    boolean isSingleBlock(Value value) {
        return singleBlockValues.contains(value);
    }

    /** Of a loop whose bounds are extents, and that has few enough iterations to launch each. */
    Optional<Range> range(Step.Loop loop) {
        return fusion.definitions()
                .iterations(loop)
                .filter(count -> count.max() <= MAX_REPEATED_STEPS)
                .map(count ->
                        new Range(fusion.definitions().extent(loop.start()).orElseThrow(), count));
    }

    /** Whether each iteration of a loop gets code of its own, in which its index is a constant. */
    boolean isUnrolled(Step.Loop loop) {
        return unrolledSteps(loop) <= MAX_UNROLLED_STEPS;
    }

    private void visit(Block block, boolean inside) {
        for (Step step : block.steps()) {
            boolean single = inside || !spreads(step);
            if (single) {
                singleBlock.add(step);
                singleBlockValues.addAll(step.results());
            }
            step.blocks().forEach(inner -> visit(inner, single));
        }
    }

    private boolean spreads(Step step) {
        return switch (step) {
            case Step.Define define -> points(define) > TINY;
            case Step.Branch _ -> hasLargeStep(step);
            case Step.Loop loop ->
                range(loop).isPresent() && hasLargeStep(loop) && unrolledSteps(loop) <= MAX_REPEATED_STEPS;
            case Step.Check check -> check.integers().type().elements().max() > TINY;
            case Step.Print _ -> false;
        };
    }

    private boolean hasLargeStep(Step step) {
        return step.blocks().stream()
                .flatMap(Block::allSteps)
                .anyMatch(inner -> inner instanceof Step.Define define && points(define) > LARGE);
    }

    private double unrolledSteps(Step step) {
        double once = step.blocks().stream()
                .flatMap(block -> block.steps().stream())
                .mapToDouble(this::unrolledSteps)
                .sum();
        return Math.max(
                1,
                step instanceof Step.Loop loop
                        ? once * range(loop).map(range -> range.count.max()).orElse(1L)
                        : once);
    }

    private double points(Step.Define step) {
        Stage stage = fusion.stages().get(step.result());
        return stage == null ? step.result().type().elements().max() : points(stage);
    }

    private static double points(Stage stage) {
        return switch (stage) {
            case LoopNest nest -> nest.points().max();
            case Stage.Pieces(List<LoopNest> nests) ->
                nests.stream().mapToDouble(nest -> nest.points().max()).sum();
            case Stage.Matmul matmul ->
                (double) matmul.results().max() * matmul.k().max();
            case Stage.RowTiles tiles ->
                tiles.members().values().stream()
                        .mapToDouble(Placement::points)
                        .max()
                        .orElseThrow();
        };
    }
}
