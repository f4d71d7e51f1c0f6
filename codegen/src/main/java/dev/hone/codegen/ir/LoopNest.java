package dev.hone.codegen.ir;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The structured stage, which every operation becomes: loops, a formula at each of their points, and the position in the
 * output that it goes to. There is at least one loop.
 *
 * @param reducer if any loop is reduced or scanned
 * @param output uses no loop that is reduced
 * @param epilogue what becomes of each total of a {@linkplain #isWindow window}. It too uses no loop that is reduced
 */
public record LoopNest(
        List<Loop> loops, Formula formula, Optional<Reducer> reducer, Index output, Optional<Formula> epilogue)
        implements Stage {
    /** A thread can take this many terms of a result at once, however far apart they lie. */
    private static final long FEW_TERMS = 16;

    /** And this many, if other results read them too, so that they are in a cache. */
    private static final long FEW_SHARED_TERMS = 128;

    public enum Kind {
        PARALLEL,
        REDUCED,
        /** Each point's result adds up the points as far as it. The nest's other loops are parallel. */
        SCANNED
    }

    public record Loop(Extent extent, Kind kind) {}

    public LoopNest(List<Loop> loops, Formula formula, Optional<Reducer> reducer, Index output) {
        this(loops, formula, reducer, output, Optional.empty());
    }

    public static LoopNest elementwise(List<Extent> extents, Formula formula, Index output) {
        return new LoopNest(
                extents.stream().map(extent -> new Loop(extent, Kind.PARALLEL)).toList(),
                formula,
                Optional.empty(),
                output);
    }

    /** The other loops are the result's axes. */
    public static LoopNest reduction(List<Extent> extents, List<Integer> reduced, Formula formula, Reducer reducer) {
        List<Loop> loops = new ArrayList<>();
        Index output = Index.ZERO;
        for (Index counter : Index.counters(extents)) {
            Loop loop =
                    new Loop(extents.get(loops.size()), reduced.contains(loops.size()) ? Kind.REDUCED : Kind.PARALLEL);
            output = loop.kind == Kind.REDUCED
                    ? output
                    : output.times(loop.extent).plus(counter);
            loops.add(loop);
        }
        return new LoopNest(List.copyOf(loops), formula, Optional.of(reducer), output);
    }

    /** The loops are the result's axes. */
    public static LoopNest scan(List<Extent> extents, int scanned, Formula formula) {
        List<Loop> loops = IntStream.range(0, extents.size())
                .mapToObj(loop -> new Loop(extents.get(loop), loop == scanned ? Kind.SCANNED : Kind.PARALLEL))
                .toList();
        return new LoopNest(
                loops, formula, Optional.of(new Reducer.Fold(ScalarOp.ADD, formula.type())), Index.rowMajor(extents));
    }

    /**
     * The same work in the fewest loops, so that the innermost is as long as it can be. A fold of one term
     * is then element-wise, and no other reducer may have so few.
     *
     * <pre>
     * for i in 0..8, j in 0..3: x[i, j]   to   for k in 0..24: x.flat[k]
     * </pre>
     */
    public LoopNest collapsed() {
        List<Index> indices = indices().toList();
        List<List<Integer>> groups = new ArrayList<>();
        for (int loop = 0; loop < loops.size(); loop++) {
            if (!loops.get(loop).extent.is(1)) {
                if (groups.isEmpty() || !continues(indices, groups.getLast().getLast(), loop)) {
                    groups.add(new ArrayList<>());
                }
                groups.getLast().add(loop);
            }
        }
        List<Loop> merged = new ArrayList<>();
        Index[] counters = new Index[loops.size()];
        for (List<Integer> group : groups) {
            Extent extent = Extent.product(extentsOf(group));
            List<Index> digits =
                    Index.of(new Index.Counter(merged.size(), extent)).unflatten(extentsOf(group));
            group.forEach(loop -> counters[loop] = digits.get(group.indexOf(loop)));
            merged.add(new Loop(extent, kind(group.getFirst())));
        }
        if (merged.isEmpty()) {
            merged.add(new Loop(Extent.ONE, Kind.PARALLEL));
        }
        Function<Index.Counter, Index> moved = counter -> counters[counter.loop()];
        return new LoopNest(
                List.copyOf(merged),
                formula.substitute(moved),
                reducer.filter(_ -> merged.stream().anyMatch(loop -> loop.kind != Kind.PARALLEL)),
                output.substitute(moved),
                epilogue.map(each -> each.substitute(moved)));
    }

    /** Whether a step of one loop goes on from where the next loop ends. */
    private boolean continues(List<Index> indices, int outer, int inner) {
        return kind(outer) == kind(inner)
                && indices.stream()
                        .allMatch(index -> index.period(outer) == 0
                                && index.period(inner) == 0
                                && index.stride(outer)
                                        .equals(index.stride(inner).times(loops.get(inner).extent)));
    }

    /** The formula over other loops with as many points. */
    public Formula over(List<Extent> extents) {
        List<Index> counters = Index.rowMajor(extents).unflatten(extents());
        return formula.substitute(counter -> counters.get(counter.loop()));
    }

    /**
     * Whether it reduces a few terms that slide along an axis with the result, as a pool or a depthwise convolution
     * does. Its innermost loop is then not reduced.
     */
    public boolean isWindow() {
        return !terms().is(1)
                && !reduces(innermost())
                && formula.loads()
                        .anyMatch(load -> terms().max()
                                        <= (points().typical()
                                                        > load.source()
                                                                .type()
                                                                .elements()
                                                                .typical()
                                                ? FEW_SHARED_TERMS
                                                : FEW_TERMS)
                                && load.axes().stream().anyMatch(axis -> slides(axis.index())));
    }

    private boolean slides(Index index) {
        return loops(true).stream().anyMatch(index::uses)
                && loops(false).stream().anyMatch(index::uses);
    }

    /** What the epilogue calls the total. */
    public Formula.Argument total() {
        return new Formula.Argument(0, reducer.orElseThrow().resultType());
    }

    /** Of a reduction or a scan: for each field of its reducer, the value that a point gives it. */
    public List<Formula> fields() {
        return reducer.orElseThrow().enter(formula, position());
    }

    /** That of a point among the terms of its result. */
    public Index position() {
        List<Integer> reduced = loops(true);
        return Index.flatten(
                reduced.stream().map(Index.counters(extents())::get).toList(), extentsOf(reduced));
    }

    /** The formula is over the loops that are not reduced. */
    public LoopNest withEpilogue(Formula finish) {
        List<Integer> kept = loops(false);
        Formula moved =
                finish.substitute(counter -> Index.of(new Index.Counter(kept.get(counter.loop()), counter.extent())));
        return new LoopNest(loops, formula, reducer, output, Optional.of(moved));
    }

    @Override
    public List<Formula> formulas() {
        return Stream.concat(Stream.of(formula), epilogue.stream()).toList();
    }

    @Override
    public Stream<Index> indices() {
        return Stream.concat(Stage.super.indices(), Stream.of(output));
    }

    @Override
    public double work() {
        return (double) points().typical()
                * (reducer.isEmpty()
                        ? formula.cost()
                        : fields().stream().mapToInt(Formula::cost).sum());
    }

    public List<Extent> extents() {
        return loops.stream().map(Loop::extent).toList();
    }

    public Extent points() {
        return Extent.product(extents());
    }

    /** The elements that it writes. */
    public Extent results() {
        return Extent.product(extentsOf(loops(false)));
    }

    /** The points that are reduced to each result. */
    public Extent terms() {
        return Extent.product(extentsOf(loops(true)));
    }

    public int innermost() {
        return loops.size() - 1;
    }

    public Kind kind(int loop) {
        return loops.get(loop).kind;
    }

    public boolean reduces(int loop) {
        return kind(loop) == Kind.REDUCED;
    }

    public Optional<Integer> scanned() {
        return IntStream.range(0, loops.size())
                .filter(loop -> kind(loop) == Kind.SCANNED)
                .boxed()
                .findFirst();
    }

    public List<Integer> loops(boolean reduced) {
        return IntStream.range(0, loops.size())
                .filter(loop -> reduces(loop) == reduced)
                .boxed()
                .toList();
    }

    public List<Extent> extentsOf(List<Integer> numbers) {
        return numbers.stream().map(loop -> loops.get(loop).extent).toList();
    }

    /** The counters of all loops, from those of some loops and then those of the others in order. */
    public <T> List<T> counters(List<Integer> some, List<T> theirs, List<T> others) {
        Iterator<T> rest = others.iterator();
        return IntStream.range(0, loops.size())
                .mapToObj(loop -> some.contains(loop) ? theirs.get(some.indexOf(loop)) : rest.next())
                .toList();
    }

    public <T> List<T> counters(List<T> kept, List<T> reduced) {
        return counters(loops(false), kept, reduced);
    }
}
