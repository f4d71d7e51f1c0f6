package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.model.ElementType.U64;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.RunPattern;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Evaluates formulas in a launch. The results are held values, one for each lane of a chunk.
 *
 * @param outer what indices read apart from the stage's own counters
 */
public record Formulas(KernelBuilder kernel, Function<Value, GlobalBuffer> sources, Map<Index.Atom, Term> outer) {
    /** More loads than this are not all issued first, since their results would not fit the registers. */
    private static final int MAX_FETCHED = 8;

    /** Inside some loops around the stage. */
    public Formulas within(List<Index.Outer> loops, List<Term> counters) {
        Map<Index.Atom, Term> more = new HashMap<>(outer);
        Streams.forEachPair(loops.stream(), counters.stream(), more::put);
        return new Formulas(kernel, sources, more);
    }

    public List<Term> evaluate(Formula formula, Chunk chunk) {
        return evaluate(formula, chunk, Map.of());
    }

    public List<Term> evaluate(Formula formula, Chunk chunk, Map<Formula.Term, List<Term>> given) {
        return formula.evaluate(given, (term, operands) -> switch (term) {
            case Load load -> load(load, chunk);
            case Formula.Coordinate(Index index) -> evaluate(index, chunk);
            case Formula.Literal(ElementType type, Scalar value) ->
                Collections.nCopies(chunk.lanes(), Functions.constant(type, value));
            case Formula.Apply apply -> apply(apply, operands);
            case Formula.Argument _ -> throw new IllegalArgumentException(term + " is not given");
        });
    }

    /** Loads for all chunks before it computes for any, so that the loads wait for memory together. */
    public List<List<Term>> evaluateAll(Formula formula, List<Chunk> chunks) {
        List<Map<Formula.Term, List<Term>>> fetched = new ArrayList<>();
        for (Chunk chunk : chunks) {
            Map<Formula.Term, List<Term>> loaded = new HashMap<>();
            formula.loads().limit(MAX_FETCHED).forEach(load -> loaded.put(load, load(load, chunk)));
            fetched.add(loaded);
        }
        return IntStream.range(0, chunks.size())
                .mapToObj(index -> evaluate(formula, chunks.get(index), fetched.get(index)))
                .toList();
    }

    /** Lanes that have the same operands share one result. */
    private List<Term> apply(Formula.Apply apply, List<List<Term>> operands) {
        Functions functions = new Functions(kernel);
        Map<List<Term>, Term> results = new HashMap<>();
        return IntStream.range(0, operands.getFirst().size())
                .mapToObj(lane -> results.computeIfAbsent(
                        operands.stream().map(operand -> operand.get(lane)).toList(),
                        arguments -> functions.apply(apply.function(), apply.type(), arguments)))
                .toList();
    }

    /** It never branches: a point outside the source reads the first element, and drops it. */
    public List<Term> load(Load load, Chunk chunk) {
        if (chunk.lanes() > 1 && load.indices().noneMatch(index -> index.uses(chunk.loop()))) {
            return Collections.nCopies(
                    chunk.lanes(), load(load, Chunk.point(chunk.counters())).getFirst());
        }
        GlobalBuffer buffer = sources.apply(load.source());
        Optional<RunPattern> pattern = RunPattern.ofDividing(load, chunk.loop(), chunk.lanes());
        if (pattern.isPresent()) {
            return load(buffer, kernel.let(evaluate(load.position(), chunk.counters())), pattern.get());
        }
        int length =
                load.vectorLength(chunk.loop(), Math.min(chunk.lanes(), GlobalBuffer.vectorLength(buffer.stored())));
        List<Term> positions = evaluate(load.position(), chunk);
        List<Term> values = new ArrayList<>();
        for (int lane = 0; lane < chunk.lanes(); lane += length) {
            Term inside = kernel.let(isInside(load, chunk.counters(lane)));
            for (Term raw : kernel.read(buffer, KernelBuilder.orZero(inside, positions.get(lane)), length)) {
                values.add(
                        load.padsWithZeros()
                                ? Functions.decode(KernelBuilder.orZero(inside, raw))
                                : inside.apply(
                                        SELECT,
                                        Functions.decode(raw),
                                        Functions.constant(
                                                load.type(), load.outside().orElseThrow())));
            }
        }
        return values;
    }

    /** Lanes that share an element, as the weights in one byte do, share its load. */
    private List<Term> load(GlobalBuffer buffer, Term first, RunPattern pattern) {
        int span = pattern.span(pattern.offsets().size());
        int length = (int) Long.lowestOneBit(pattern.alignment() | span | GlobalBuffer.vectorLength(buffer.stored()));
        List<Term> elements = new ArrayList<>();
        for (int offset = 0; offset < span; offset += length) {
            kernel.read(buffer, Indices.sum(first, Indices.of(offset)), length)
                    .forEach(raw -> elements.add(Functions.decode(raw)));
        }
        return pattern.offsets().stream()
                .map(offset -> elements.get(offset.intValue()))
                .toList();
    }

    /** A negative index is a huge unsigned one. */
    public Term isInside(Load load, List<Term> counters) {
        return load.paddedAxes().stream()
                .map(axis -> evaluate(axis.index(), counters).to(U64).apply(LESS, axis.size()))
                .reduce(KernelBuilder.TRUE, KernelBuilder::both);
    }

    public void store(GlobalBuffer buffer, Index position, Chunk chunk, List<? extends Term> values) {
        int length = position.vectorLength(
                chunk.loop(), Math.min(chunk.lanes(), GlobalBuffer.vectorLength(buffer.stored())));
        List<Term> positions = evaluate(position, chunk);
        for (int lane = 0; lane < chunk.lanes(); lane += length) {
            store(buffer, positions.get(lane), values.subList(lane, lane + length));
        }
    }

    /** Held values in one access, which must be aligned to its size. */
    public void store(GlobalBuffer buffer, Term position, List<? extends Term> values) {
        kernel.store(
                kernel.address(buffer, position),
                values.stream()
                        .map(value -> Functions.encode(value, buffer.stored()))
                        .toList());
    }

    /** Stores what a matmul's epilogue, if it has one, makes of some held sums. */
    public void storeSums(Stage.Matmul matmul, GlobalBuffer buffer, Chunk chunk, List<Term> sums) {
        List<Term> values = matmul.epilogue()
                .map(epilogue -> evaluate(epilogue, chunk, Map.of(matmul.sum(), sums)))
                .orElse(sums);
        store(buffer, matmul.output(), chunk, values);
    }

    public Term evaluate(Index index, List<Term> counters) {
        Term sum = Indices.of(0);
        for (Map.Entry<Index.Atom, Extent> term : index.terms().entrySet()) {
            Term atom = switch (term.getKey()) {
                case Index.Counter counter -> counters.get(counter.loop());
                case Index.Outer _, Index.Computed _ -> requireNonNull(outer.get(term.getKey()));
                case Index.Loaded loaded -> {
                    // A matmul computes addresses for points past its edges, which it then does not read.
                    Term position = Indices.atMost(
                            evaluate(loaded.position(), counters),
                            loaded.source().type().elements().minus(1));
                    yield kernel.index(sources.apply(loaded.source()), position, loaded.extent());
                }
                case Index.Quotient(Index dividend, Extent divisor) ->
                    kernel.let(Indices.quotient(
                            evaluate(dividend, counters),
                            divisor,
                            dividend.max().plus(1)));
                case Index.Remainder(Index dividend, Extent divisor) ->
                    kernel.let(Indices.remainder(
                            evaluate(dividend, counters),
                            divisor,
                            dividend.max().plus(1)));
            };
            sum = Indices.sum(sum, Indices.product(atom, term.getValue()));
        }
        return Indices.sum(sum, Indices.of(index.constant()));
    }

    /** In every lane. */
    private List<Term> evaluate(Index index, Chunk chunk) {
        Term first = kernel.let(evaluate(index, chunk.counters()));
        Optional<RunPattern> pattern = RunPattern.of(index, chunk.loop(), chunk.lanes());
        return IntStream.range(0, chunk.lanes())
                .mapToObj(lane -> pattern.map(runs ->
                                Indices.sum(first, Indices.of(runs.offsets().get(lane))))
                        .orElseGet(() -> lane == 0 ? first : evaluate(index, chunk.counters(lane))))
                .toList();
    }
}
