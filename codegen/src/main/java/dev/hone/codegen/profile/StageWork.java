package dev.hone.codegen.profile;

import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Counts what one run of some sections must do, and errs on the low side: a function such as {@code exp} is one operation,
 * a cast is none, and an element that is read many times counts once.
 */
final class StageWork {
    private final Map<Value, Long> read = new HashMap<>();
    private final Map<Value, Long> written = new HashMap<>();
    private double operations;

    StageWork(Fusion fusion, List<Section> sections) {
        for (Section section : sections) {
            if (section instanceof Section.Compute(Step.Define step)) {
                Stage stage = fusion.stages().get(step.result());
                if (stage == null) {
                    count(step);
                } else {
                    touch(written, step.result(), count(stage));
                }
            } else if (section instanceof Section.Copy(Value source, Value cause)) {
                touch(read, source, source.type().elements().typical());
                touch(written, cause, source.type().elements().typical());
            }
        }
    }

    private void count(Step.Define step) {
        Operation operation = step.operation();
        long results = (operation instanceof Operation.Insert insert ? insert.part() : step.result())
                .type()
                .elements()
                .typical();
        operations += operation.cost(step.result().type());
        touch(written, step.result(), results);
        step.operands()
                .forEach(operand -> touch(
                        read,
                        operand,
                        operation instanceof Operation.Movement
                                ? results
                                : operand.type().elements().typical()));
    }

    /** Returns the elements that it writes. */
    private long count(Stage stage) {
        return switch (stage) {
            case LoopNest nest -> {
                count(nest.formula(), nest.extents());
                List<Integer> kept = nest.loops(false);
                nest.epilogue().ifPresent(epilogue -> count(epilogue.keeping(kept), nest.extentsOf(kept)));
                operations +=
                        nest.reducer().isPresent() ? (double) nest.points().typical() : 0;
                yield nest.results().typical();
            }
            case Stage.Matmul matmul -> {
                count(matmul.left(), Stage.Matmul.loops(matmul.batch(), matmul.rows(), matmul.k()));
                count(matmul.right(), Stage.Matmul.loops(matmul.batch(), matmul.k(), matmul.columns()));
                matmul.epilogue().ifPresent(epilogue -> count(epilogue, matmul.resultExtents()));
                operations += 2 * matmul.work();
                yield matmul.results().typical();
            }
            case Stage.Pieces(List<LoopNest> nests) ->
                nests.stream().mapToLong(this::count).sum();
            case Stage.RowTiles tiles -> {
                long last = 0;
                for (Stage member : tiles.members().values()) {
                    last = count(member);
                }
                read.keySet().removeAll(tiles.members().keySet());
                yield last;
            }
        };
    }

    private void count(Formula formula, List<Extent> extents) {
        double applied = formula.terms().stream()
                .filter(term -> term instanceof Formula.Apply apply && apply.function() != ScalarOp.CAST)
                .count();
        operations += applied * (double) Extent.product(extents).typical();
        formula.loads().distinct().forEach(load -> touch(read, load.source(), points(load, extents)));
    }

    private static long points(Load load, List<Extent> extents) {
        return Extent.product(IntStream.range(0, extents.size())
                        .filter(loop -> load.indices().anyMatch(index -> index.uses(loop)))
                        .mapToObj(extents::get)
                        .toList())
                .typical();
    }

    private static void touch(Map<Value, Long> elements, Value value, long count) {
        long all = value.type().elements().typical();
        elements.merge(value, Math.min(count, all), (one, other) -> Math.min(one + other, all));
    }

    double operations() {
        return operations;
    }

    /** The bytes of each value that it reads or writes. */
    Map<Value, Long> bytes() {
        Map<Value, Long> bytes = new HashMap<>();
        for (Map<Value, Long> elements : List.of(read, written)) {
            elements.forEach((value, count) ->
                    bytes.merge(value, count * value.type().element().bytes(), Long::sum));
        }
        return bytes;
    }

    boolean isInDoubles() {
        return bytes().keySet().stream()
                .map(value -> value.type().element())
                .filter(ElementType::isFloat)
                .distinct()
                .toList()
                .equals(List.of(ElementType.F64));
    }
}
