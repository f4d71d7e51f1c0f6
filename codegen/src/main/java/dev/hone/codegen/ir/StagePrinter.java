package dev.hone.codegen.ir;

import static java.util.stream.Collectors.joining;

import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes all that defines a stage, so the text also serves as its {@link StageKey}.
 *
 * <pre>
 * for i0 in 0..8, reduce i1 in 0..16:
 *   out.flat[i0] = add over exp(x[i0, i1])
 * </pre>
 */
public record StagePrinter(Function<Value, String> names) {
    public String print(Stage stage) {
        return switch (stage) {
            case LoopNest nest -> nest(nest);
            case Stage.Matmul matmul ->
                "matmul batch %s, M %s, K %s, N %s:\n"
                                .formatted(matmul.batch(), matmul.rows(), matmul.k(), matmul.columns())
                        + assignment("left = ", matmul.left())
                        + assignment("right = ", matmul.right())
                        + epilogue(matmul.epilogue());
            case Stage.Pieces(List<LoopNest> nests) ->
                nests.stream().map(this::nest).collect(joining());
            case Stage.RowTiles tiles ->
                "row tiles %s:\n".formatted(tiles.shape())
                        + tiles.members().entrySet().stream()
                                .map(member -> member(member.getKey(), member.getValue())
                                        .indent(2))
                                .collect(joining());
        };
    }

    private String epilogue(Optional<Formula> epilogue) {
        return epilogue.map(formula -> assignment("epilogue = ", formula)).orElse("");
    }

    private String member(Value result, Stage stage) {
        return "%s: %s = %s".formatted(names.apply(result), result.type(), print(stage));
    }

    private String nest(LoopNest nest) {
        String loops = IntStream.range(0, nest.loops().size())
                .mapToObj(loop -> "%si%d in 0..%s"
                        .formatted(
                                switch (nest.kind(loop)) {
                                    case PARALLEL -> "";
                                    case REDUCED -> "reduce ";
                                    case SCANNED -> "scan ";
                                },
                                loop,
                                nest.loops().get(loop).extent()))
                .collect(joining(", ", "for ", ":\n"));
        String target = "out.flat[" + index(nest.output()) + "] = ";
        String over = nest.reducer().map(reducer -> reducer.name() + " over ").orElse("");
        return loops + assignment(target + over, nest.formula()) + epilogue(nest.epilogue());
    }

    /** An operation whose result is used more than once gets a line of its own. */
    private String assignment(String target, Formula formula) {
        List<Integer> uses = formula.terms().stream()
                .flatMap(term -> term instanceof Formula.Apply apply ? apply.operands().stream() : Stream.empty())
                .toList();
        StringBuilder lines = new StringBuilder();
        List<String> texts = new ArrayList<>();
        for (Formula.Term term : formula.terms()) {
            String text = term(term, texts);
            if (term instanceof Formula.Apply && Collections.frequency(uses, texts.size()) > 1) {
                lines.append("t%d = %s\n".formatted(texts.size(), text));
                text = "t" + texts.size();
            }
            texts.add(text);
        }
        return lines.append(target).append(texts.getLast()).toString().indent(2);
    }

    private String term(Formula.Term term, List<String> earlier) {
        return switch (term) {
            case Load load -> load(load);
            case Formula.Coordinate(Index index) -> "index(" + index(index) + ")";
            case Formula.Argument argument -> "$" + argument.number();
            case Formula.Literal literal -> literal.type() + "(" + literal.value() + ")";
            case Formula.Apply apply ->
                apply.operands().stream()
                        .map(earlier::get)
                        .collect(joining(
                                ", ",
                                name(apply.function())
                                        + (apply.function() == ScalarOp.CAST ? "<" + apply.type() + ">(" : "("),
                                ")"));
        };
    }

    private String load(Load load) {
        List<Extent> sizes = load.axes().stream().map(Load.Axis::size).toList();
        String view = sizes.equals(load.source().type().extents()) ? "" : sizes.size() == 1 ? ".flat" : ".as" + sizes;
        return names.apply(load.source())
                + view
                + (sizes.isEmpty()
                        ? ""
                        : load.axes().stream().map(axis -> index(axis.index())).collect(joining(", ", "[", "]")))
                + load.outside().map(Scalar::toString).map(" or "::concat).orElse("");
    }

    private String index(Index index) {
        Stream<String> terms = index.terms().entrySet().stream()
                .map(term -> (term.getValue().is(1) ? "" : operand(term.getValue()) + " * ") + atom(term.getKey()));
        Stream<String> constant = Stream.of(index.constant().toString())
                .filter(_ -> !index.constant().is(0) || index.terms().isEmpty());
        return Stream.concat(terms, constant).collect(joining(" + ")).replace("+ -", "- ");
    }

    private String atom(Index.Atom atom) {
        return switch (atom) {
            case Index.Counter counter -> "i" + counter.loop();
            case Index.Outer outer -> "row" + outer.loop();
            case Index.Computed computed -> names.apply(computed.source());
            case Index.Loaded loaded -> load(Load.at(loaded.source(), loaded.position()));
            case Index.Division division -> {
                String dividend = index(division.dividend());
                yield "(%s %s %s)"
                        .formatted(
                                division.dividend().terms().size() > 1
                                                || !division.dividend()
                                                        .constant()
                                                        .is(0)
                                        ? "(" + dividend + ")"
                                        : dividend,
                                division instanceof Index.Quotient ? "/" : "%",
                                operand(division.divisor()));
            }
        };
    }

    private static String operand(Extent extent) {
        return extent.toString().contains(" ") ? "(" + extent + ")" : extent.toString();
    }

    private static String name(ScalarOp function) {
        return function.name().toLowerCase(Locale.ROOT);
    }
}
