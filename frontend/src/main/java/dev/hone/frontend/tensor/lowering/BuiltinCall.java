package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.names.Builtin;
import dev.hone.frontend.tensor.names.Invocation;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.model.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/** Reads the arguments of one call of a builtin, and hands them to its operation. */
record BuiltinCall(
        Site site, StaticValues statics, Map<String, Expression> arguments, Map<String, LocatedOperand> operands) {
    /** Every other parameter is an operand. */
    private static final Set<String> STATIC_PARAMETERS =
            Set.of("axis", "shape", "perm", "size", "dtype", "stride", "padding");

    static List<Operand> lower(Site site, Expressions expressions, Invocation.OfBuiltin invocation) {
        Map<String, LocatedOperand> operands = new HashMap<>();
        for (Map.Entry<String, Expression> argument : invocation.arguments().entrySet()) {
            if (!STATIC_PARAMETERS.contains(argument.getKey())) {
                operands.put(argument.getKey(), expressions.term(argument.getValue()));
            }
        }
        BuiltinCall call = new BuiltinCall(site, new StaticValues(expressions), invocation.arguments(), operands);
        Operand result = call.result(invocation.builtin());
        return invocation.resultCount() == 0 ? List.of() : List.of(result);
    }

    private Operand result(Builtin builtin) {
        return switch (builtin) {
            case RELU -> Elementwise.relu(site, operand("x"));
            case MAX -> extremum(ScalarOp.MAX);
            case MIN -> extremum(ScalarOp.MIN);
            case WHERE -> Elementwise.where(site, operand("c"), operand("a"), operand("b"));
            case CAST -> Elementwise.cast(site, operand("x"), elementType());
            case SUM -> reduce(ScalarOp.ADD, AcceptedTypes.NUMBERS, operand("x"));
            case MEAN -> Reductions.mean(site, operand("x"), optionalAxis(operand("x")));
            case ALL -> reduce(ScalarOp.MIN, AcceptedTypes.BOOLS, operand("x"));
            case ANY -> reduce(ScalarOp.MAX, AcceptedTypes.BOOLS, operand("x"));
            case MATMUL -> Reductions.matmul(site, operand("a"), operand("b"));
            case CONV2D ->
                new Convolution(site, pair("stride", 1), pair("padding", 0)).lower(operand("x"), operand("w"));
            case RESHAPE -> ShapeOperations.reshape(site, operand("x"), shape());
            case TRANSPOSE -> ShapeOperations.transpose(site, operand("x"), permutation(operand("x")));
            case BROADCAST -> broadcast(operand("x"));
            case SLICE -> ShapeOperations.slice(site, operand("x"), axis(operand("x")), operand("start"), size());
            case GATHER -> gather(operand("x"));
            case CONCAT -> ShapeOperations.concat(site, operand("a"), operand("b"), axis(operand("a")));
            case FULL -> full(operand("value"));
            case IOTA -> iota(shape());
            case PRINT -> print(operand("x"));
            default -> elementwise(builtin.op().orElseThrow(), builtin.parameters());
        };
    }

    private Operand elementwise(ScalarOp function, List<String> parameters) {
        return Elementwise.apply(
                site, function, parameters.stream().map(this::operand).toList());
    }

    private Operand extremum(ScalarOp function) {
        return arguments.containsKey("b")
                ? elementwise(function, List.of("a", "b"))
                : reduce(function, AcceptedTypes.ANY, operand("a"));
    }

    private Operand reduce(ScalarOp function, AcceptedTypes domain, LocatedOperand term) {
        return Reductions.reduce(site, function, domain, term, optionalAxis(term));
    }

    private Operand broadcast(LocatedOperand term) {
        int axis = statics.axis(argument("axis"), term.toString(), term.shape().rank() + 1);
        return ShapeOperations.broadcast(site, term, axis, size());
    }

    private Operand gather(LocatedOperand source) {
        if (source.shape().isScalar()) {
            throw new Rejection(source.span(), "`gather` needs a tensor to index, but this is " + source);
        }
        return Gathering.lower(
                site, source, operand("indices"), optionalAxis(source).orElse(0));
    }

    private Operand full(LocatedOperand value) {
        LocatedOperand typed = arguments.containsKey("dtype")
                ? new LocatedOperand(Adaptation.adapt(site.graph(), value, elementType()), value.span())
                : value;
        return ShapeOperations.full(site, shape(), typed);
    }

    private Operand iota(PartialShape shape) {
        int axis = statics.axis(argument("axis"), shape.describe(ElementType.I64), shape.rank());
        return site.define(new Operation.Iota(axis), ElementType.I64, shape);
    }

    private Operand print(LocatedOperand term) {
        Computed value = Adaptation.settle(site.graph(), term);
        site.graph().add(new Step.Print(value.value(), site.span()));
        return value;
    }

    private int axis(LocatedOperand of) {
        return statics.axis(argument("axis"), of.toString(), of.shape().rank());
    }

    private OptionalInt optionalAxis(LocatedOperand of) {
        return arguments.containsKey("axis") ? OptionalInt.of(axis(of)) : OptionalInt.empty();
    }

    /** With none given, the axes are reversed. */
    private List<Integer> permutation(LocatedOperand of) {
        return arguments.containsKey("perm")
                ? statics.permutation(argument("perm"), of)
                : IntStream.range(0, of.shape().rank()).boxed().toList().reversed();
    }

    /** Its least value is also its default. */
    private Convolution.Pair pair(String parameter, long min) {
        return arguments.containsKey(parameter)
                ? statics.pair(argument(parameter), "`" + parameter + "`", min)
                : Convolution.Pair.of(min);
    }

    private PartialShape shape() {
        return statics.shape(argument("shape"));
    }

    private Size size() {
        return statics.size(argument("size"));
    }

    private ElementType elementType() {
        return ElementType.named(argument("dtype").span().text()).orElseThrow(Rejection::silent);
    }

    private LocatedOperand operand(String parameter) {
        return Objects.requireNonNull(operands.get(parameter));
    }

    private Expression argument(String parameter) {
        return Objects.requireNonNull(arguments.get(parameter));
    }
}
