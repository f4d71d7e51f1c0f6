package dev.hone.codegen.schedule.gpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Computes a row's members in one thread, which remembers what it has loaded or computed. */
final class RowValues {
    private final FusedRow row;
    private final Formulas formulas;
    private final Map<Value, Term> scalars = new HashMap<>();

    RowValues(FusedRow row, Formulas formulas) {
        this.row = row;
        this.formulas = formulas;
    }

    void define(Value scalar, Term value) {
        scalars.put(scalar, value);
    }

    Term scalar(Value member) {
        return requireNonNull(scalars.get(member));
    }

    /** One chunk of the row. What it remembers is in scope only within the loop or branch that first needs it. */
    final class Slot {
        private final StridedLoop.Item item;
        private final int lanes;
        private final Map<List<Extent>, Chunk> chunks = new HashMap<>();
        private final Map<FusedRow.Input, List<Term>> inputs = new HashMap<>();
        private final Map<Value, List<Term>> computed = new HashMap<>();
        private final Set<Value> fetched = new HashSet<>();

        Slot(StridedLoop.Item item, int lanes) {
            this.item = item;
            this.lanes = lanes;
        }

        Term real() {
            return item.real();
        }

        Chunk chunk(Value member) {
            return chunks.computeIfAbsent(
                    row.nest(member).extents(), extents -> Chunk.at(formulas.kernel(), item.index(), extents, lanes));
        }

        /** Issues the loads that a member waits longest for. What all rows share is likely to be in a cache. */
        void fetch(Value member) {
            if (fetched.add(member)) {
                row.wideSources(member).forEach(this::fetch);
                row.inputs(member)
                        .filter(input -> input.load().source().type().elements().typical() >= row.points())
                        .forEach(input -> load(input, member));
            }
        }

        /** Of a member that is no reduction. */
        List<Term> values(Value member) {
            List<Term> values = computed.get(member);
            if (values == null) {
                values = evaluate(member, row.nest(member).formula());
                computed.put(member, values);
            }
            return values;
        }

        /** Of a reduction: the state of each point. */
        List<List<Term>> terms(Value member) {
            return BlockReduction.states(row.nest(member).fields().stream()
                    .map(field -> evaluate(member, field))
                    .toList());
        }

        private List<Term> evaluate(Value member, Formula formula) {
            Map<Formula.Term, List<Term>> given = new HashMap<>();
            formula.loads()
                    .filter(load -> row.members().containsKey(load.source()))
                    .forEach(load -> given.put(
                            load,
                            row.isWide(load.source())
                                    ? values(load.source())
                                    : Collections.nCopies(lanes, scalar(load.source()))));
            row.inputs(member).forEach(input -> given.put(input.load(), load(input, member)));
            return formulas.evaluate(formula, chunk(member), given);
        }

        private List<Term> load(FusedRow.Input input, Value member) {

            return inputs.computeIfAbsent(input, _ -> formulas.load(input.load(), chunk(member)));
        }
    }
}
