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
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/** Reads the arguments of one call of a builtin, and hands them to its operation. */
record BuiltinCall(
        Site site, StaticValues statics, Map<String, Expression> arguments, Map<String, LocatedOperand> operands) {
    /** Every other parameter is an operand. */
    private static final Set<String> STATIC_PARAMETERS = Set.of(
            "axis",
            "shape",
            "perm",
            "size",
            "dtype",
            "stride",
            "padding",
            "dilation",
            "groups",
            "step",
            "before",
            "after");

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
            case ARGMAX -> AxisOperations.argReduce(site, ScalarOp.MAX, operand("x"), axis(operand("x")));
            case ARGMIN -> AxisOperations.argReduce(site, ScalarOp.MIN, operand("x"), axis(operand("x")));
            case CUMSUM -> AxisOperations.cumsum(site, operand("x"), axis(operand("x")));
            case SOFTMAX -> AxisOperations.softmax(site, operand("x"), axis(operand("x")));
            case MATMUL -> Reductions.matmul(site, operand("a"), operand("b"));
            case CONV1D -> convolve(1);
            case CONV2D -> convolve(2);
            case CONV3D -> convolve(3);
            case MAX_POOL2D -> Pooling.max(poolWindow(2), operand("x"));
            case AVG_POOL2D -> Pooling.mean(poolWindow(2), operand("x"));
            case RESHAPE -> ShapeOperations.reshape(site, operand("x"), shape());
            case TRANSPOSE -> ShapeOperations.transpose(site, operand("x"), permutation(operand("x")));
            case BROADCAST -> broadcast(operand("x"));
            case SLICE -> alongAxis().slice(operand("start"), size(), step());
            case FLIP -> alongAxis().flip();
            case PAD ->
                alongAxis().pad(count("before", 0), count("after", 0), Optional.ofNullable(operands.get("value")));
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

    private AxisViews alongAxis() {
        return new AxisViews(site, operand("x"), axis(operand("x")));
    }

    private Operand convolve(int rank) {
        return new Convolution(
                        site,
                        distances("stride", 1, rank),
                        distances("padding", 0, rank),
                        distances("dilation", 1, rank),
                        count("groups", 1))
                .lower(operand("x"), operand("w"));
    }

    /** With no stride, the windows do not overlap. */
    private SlidingWindow poolWindow(int rank) {
        List<Size> size = distances("size", 1, rank);
        return new SlidingWindow(
                site,
                size,
                arguments.containsKey("stride") ? distances("stride", 1, rank) : size,
                distances("padding", 0, rank),
                Collections.nCopies(rank, Size.of(1)));
    }

    /** The least value is also the default, here and in {@link #count}. */
    private List<Size> distances(String parameter, long min, int rank) {
        return arguments.containsKey(parameter)
                ? statics.distances(argument(parameter), "`" + parameter + "`", min, rank)
                : Collections.nCopies(rank, Size.of(min));
    }

    private Size count(String parameter, long min) {
        return arguments.containsKey(parameter)
                ? statics.count(argument(parameter), "`" + parameter + "`", min)
                : Size.of(min);
    }

    private Size step() {
        return arguments.containsKey("step") ? statics.step(argument("step"), "`step`") : Size.of(1);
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
