package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.List;

/** Computes, in the graph, the constants that depend on ranged sizes. */
record RangedConstants(GraphBuilder graph, Span span) {
    /** The type holds each element at every size. */
    Computed emit(Operand.Ranged constant, ElementType element) {
        List<Computed> scalars = constant.formulas().stream()
                .map(formula -> emit(formula, element))
                .toList();
        if (constant.shape().isScalar()) {
            return scalars.getFirst();
        }
        PartialShape one = new PartialShape(List.of(Size.of(1)));
        List<Computed> parts =
                scalars.stream().map(scalar -> graph.reshape(scalar, one, span)).toList();
        return graph.reshape(
                ShapeOperations.join(new Site(graph, "a tensor literal", span), parts, 0), constant.shape(), span);
    }

    /** As a constant is: in i64 or f64, and only then rounded to its type. */
    Computed emit(SizeFormula formula, ElementType element) {
        Computed value = switch (formula) {
            case SizeFormula.Fixed(Atom atom) ->
                Adaptation.adapt(graph, new LocatedOperand(Operand.Known.of(atom), span), element);
            case SizeFormula.Polynomial(Extent extent) ->
                graph.define(new Operation.ExtentValue(extent), ElementType.I64, PartialShape.SCALAR, span);
            case SizeFormula.Applied(ScalarOp function, List<SizeFormula> operands, int _) -> {
                List<Computed> values = operands.stream()
                        .map(operand ->
                                emit(operand, operand.family().fallback().orElseThrow()))
                        .toList();
                yield function == ScalarOp.CAST
                        ? graph.cast(values.getFirst(), ElementType.F64, span)
                        : graph.apply(function, values, PartialShape.SCALAR, span);
            }
        };
        return graph.convert(value, element, span);
    }

    /**
     * A count that is not rounded to its type: bf16 holds few counts, and f16 none past 65504. A cast would round, so a
     * ranged one is put together from digits that the type holds.
     */
    Computed count(Extent count, ElementType element) {
        if (count.isFixed()) {
            long value = count.constant();
            return graph.constant(
                    element.isFloat() ? new Scalar.Real((double) value) : new Scalar.Int(value), element, span);
        }
        if (!element.isHalf() || count.max() <= 1L << element.precision()) {
            return emit(SizeFormula.of(count), element);
        }
        long base = 1L << element.precision();
        List<Computed> high = List.of(count(count.floorDiv(base), element), count(Extent.of(base), element));
        List<Computed> both = List.of(
                graph.apply(ScalarOp.MULTIPLY, high, PartialShape.SCALAR, span),
                emit(SizeFormula.of(count.floorMod(base)), element));
        return graph.apply(ScalarOp.ADD, both, PartialShape.SCALAR, span);
    }
}
