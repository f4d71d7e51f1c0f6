package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.stream.Stream;

/**
 * A reduction that carries several fields. Up to a warp of neighbouring threads takes each result.
 *
 * @param group the threads that share a result, a power of two
 */
record TupleKernel(Reducer.Tuple reducer, LoopNest nest, int threads, int group) implements StageKernels {
    /** For a formula that reads no counter. */
    private static final Chunk ANYWHERE = Chunk.point(List.of());

    static TupleKernel choose(Reducer.Tuple reducer, LoopNest nest, GpuOptions options) {
        long group = Math.min(options.gpu().warp(), Long.highestOneBit(nest.terms()));
        return new TupleKernel(reducer, nest, options.threads(), options.isPlain() ? 1 : (int) group);
    }

    @Override
    public void emit(GpuStageContext context) {
        context.launchGroups(nest.results(), group, threads, (formulas, result, real) -> {
            KernelBuilder kernel = formulas.kernel();
            Term member = kernel.let(Indices.remainder(THREAD, group, threads));
            List<Register> tuple = reduce(formulas, result, member);
            for (int mask = 1; mask < group; mask *= 2) {
                int distance = mask;
                combine(
                        formulas,
                        tuple,
                        tuple.stream()
                                .map(field -> kernel.shuffleXor(field, distance))
                                .toList());
            }
            kernel.when(
                    KernelBuilder.both(Indices.isBelow(member, 1, group), real),
                    () -> formulas.store(
                            context.output(), result, List.of(evaluate(formulas, reducer.finish(), tuple))));
        });
    }

    /** Of one member's share of a result's terms. */
    private List<Register> reduce(Formulas formulas, Term result, Term member) {
        KernelBuilder kernel = formulas.kernel();
        List<Term> kept = Indices.unflatten(kernel, result, nest.extentsOf(nest.loops(false)));
        List<Register> tuple = reducer.identity().stream()
                .map(literal -> kernel.variable(Functions.constant(literal.type(), literal.value())))
                .toList();
        kernel.loop(member, Indices.of(nest.terms()), group, term -> {
            List<Term> reduced = Indices.unflatten(kernel, term, nest.extentsOf(nest.loops(true)));
            Chunk point = Chunk.point(nest.counters(kept, reduced));
            combine(
                    formulas,
                    tuple,
                    reducer.fields(nest.formula()).stream()
                            .map(field -> formulas.evaluate(field, point).getFirst())
                            .toList());
        });
        return tuple;
    }

    /** Every new field is computed before any is assigned. */
    private void combine(Formulas formulas, List<Register> tuple, List<Term> other) {
        List<Term> both = Stream.concat(tuple.stream(), other.stream()).toList();
        List<Register> next = reducer.combine().stream()
                .map(field -> formulas.kernel().variable(evaluate(formulas, field, both)))
                .toList();
        Streams.forEachPair(tuple.stream(), next.stream(), formulas.kernel()::assign);
    }

    private Term evaluate(Formulas formulas, Formula formula, List<? extends Term> fields) {
        return formulas.evaluate(
                        formula, ANYWHERE, reducer.arguments(Lists.transform(fields, field -> List.<Term>of(field))))
                .getFirst();
    }
}
