package dev.hone.codegen.schedule.gpu.kernel;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.StridedLayout;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Evaluates formulas in a launch. The results are held values, one for each lane of a chunk.
 *
 * @param band the counters of the band that the stage is part of, if it is
 */
public record Formulas(KernelBuilder kernel, Function<Value, GlobalBuffer> sources, List<Term> band) {
    /** More loads than this are not all issued first, since their results would not fit the registers. */
    private static final int MAX_FETCHED = 8;

    public Formulas inBand(List<Term> counters) {
        return new Formulas(kernel, sources, counters);
    }

    public List<Term> evaluate(Formula formula, Chunk chunk) {
        return evaluate(formula, chunk, Map.of());
    }

    /** The values of some terms are {@code given}, as a {@code Sum}'s must be. */
    public List<Term> evaluate(Formula formula, Chunk chunk, Map<Formula.Term, List<Term>> given) {
        List<List<Term>> values = new ArrayList<>();
        for (Formula.Term term : formula.terms()) {
            List<Term> known = given.get(term);
            values.add(
                    known != null
                            ? known
                            : switch (term) {
                                case Formula.Load(Value source, StridedLayout layout) ->
                                    load(sources.apply(source), layout, chunk);
                                case Formula.Coordinate(StridedLayout layout) -> positions(layout, chunk);
                                case Formula.Literal(ElementType type, Scalar value) ->
                                    Collections.nCopies(chunk.lanes(), Functions.constant(type, value));
                                case Formula.Apply apply ->
                                    apply(
                                            apply,
                                            apply.operands().stream()
                                                    .map(values::get)
                                                    .toList());
                                case Formula.Sum _ -> throw new IllegalArgumentException("an epilogue needs its sum");
                            });
        }
        return values.getLast();
    }

    /** Loads for all chunks before it computes for any, so that the loads wait for memory together. */
    public List<List<Term>> evaluateAll(Formula formula, List<Chunk> chunks) {
        List<Map<Formula.Term, List<Term>>> fetched = new ArrayList<>();
        for (Chunk chunk : chunks) {
            Map<Formula.Term, List<Term>> loaded = new HashMap<>();
            formula.loads()
                    .limit(MAX_FETCHED)
                    .forEach(load -> loaded.put(load, load(sources.apply(load.source()), load.layout(), chunk)));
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

    public List<Term> load(GlobalBuffer buffer, StridedLayout layout, Chunk chunk) {
        if (chunk.lanes() > 1 && layout.strides().get(chunk.loop()) == 0) {
            return Collections.nCopies(
                    chunk.lanes(),
                    load(buffer, layout, Chunk.point(chunk.counters())).getFirst());
        }
        int length = Math.min(chunk.lanes(), buffer.vectorLength(layout, chunk.loop()));
        List<Term> positions = positions(layout, chunk);
        List<Term> values = new ArrayList<>();
        for (int lane = 0; lane < chunk.lanes(); lane += length) {
            kernel.read(buffer, positions.get(lane), length).forEach(raw -> values.add(Functions.decode(raw)));
        }
        return values;
    }

    public void store(GlobalBuffer buffer, StridedLayout layout, Chunk chunk, List<? extends Term> values) {
        int length = Math.min(chunk.lanes(), buffer.vectorLength(layout, chunk.loop()));
        List<Term> positions = positions(layout, chunk);
        for (int lane = 0; lane < chunk.lanes(); lane += length) {
            kernel.store(
                    kernel.address(buffer, positions.get(lane)),
                    values.subList(lane, lane + length).stream()
                            .map(value -> Functions.encode(value, buffer.stored()))
                            .toList());
        }
    }

    /** In elements. */
    public Term position(StridedLayout layout, List<Term> counters) {
        Term within = Indices.sum(Indices.dot(band, layout.bandStrides()), Indices.dot(counters, layout.strides()));
        return Indices.sum(within, Indices.of(layout.offset()));
    }

    private List<Term> positions(StridedLayout layout, Chunk chunk) {
        Term first = kernel.let(position(layout, chunk.counters()));
        return LongStream.range(0, chunk.lanes())
                .mapToObj(lane ->
                        Indices.sum(first, Indices.of(lane * layout.strides().get(chunk.loop()))))
                .toList();
    }
}
