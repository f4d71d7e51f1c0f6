package dev.hone.frontend.tensor.names;

import dev.hone.frontend.scalar.ScalarOp;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The functions that every file can call, unless it defines one of the same name. */
public enum Builtin {
    RELU(1, "x"),
    SIGMOID(ScalarOp.SIGMOID),
    TANH(ScalarOp.TANH),
    EXP(ScalarOp.EXP),
    LOG(ScalarOp.LOG),
    SQRT(ScalarOp.SQRT),
    RSQRT(ScalarOp.RSQRT),
    ABS(ScalarOp.ABS),
    FLOOR(ScalarOp.FLOOR),
    CEIL(ScalarOp.CEIL),
    ROUND(ScalarOp.ROUND),
    LOG1P(ScalarOp.LOG1P),
    EXPM1(ScalarOp.EXPM1),
    ERF(ScalarOp.ERF),
    SIN(ScalarOp.SIN),
    COS(ScalarOp.COS),
    POW(ScalarOp.POW),
    MAX(1, "a", "b", "axis"),
    MIN(1, "a", "b", "axis"),
    WHERE(3, "c", "a", "b"),
    CAST(2, "x", "dtype"),
    SUM(1, "x", "axis"),
    MEAN(1, "x", "axis"),
    ALL(1, "x", "axis"),
    ANY(1, "x", "axis"),
    ARGMAX(2, "x", "axis"),
    ARGMIN(2, "x", "axis"),
    CUMSUM(2, "x", "axis"),
    SOFTMAX(2, "x", "axis"),
    MATMUL(2, "a", "b"),
    CONV1D(2, "x", "w", "stride", "padding", "dilation", "groups"),
    CONV2D(2, "x", "w", "stride", "padding", "dilation", "groups"),
    CONV3D(2, "x", "w", "stride", "padding", "dilation", "groups"),
    MAX_POOL2D(2, "x", "size", "stride", "padding"),
    AVG_POOL2D(2, "x", "size", "stride", "padding"),
    RESHAPE(2, "x", "shape"),
    TRANSPOSE(1, "x", "perm"),
    BROADCAST(3, "x", "axis", "size"),
    SLICE(4, "x", "axis", "start", "size", "step"),
    FLIP(2, "x", "axis"),
    PAD(4, "x", "axis", "before", "after", "value"),
    GATHER(2, "x", "indices", "axis"),
    CONCAT(3, "a", "b", "axis"),
    FULL(2, "shape", "value", "dtype"),
    IOTA(2, "shape", "axis"),
    PRINT(1, "x");

    private static final Map<String, Builtin> BY_NAME =
            Arrays.stream(values()).collect(Collectors.toUnmodifiableMap(Builtin::toString, builtin -> builtin));

    private final int required;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> parameters;

    private final Optional<ScalarOp> op;

    Builtin(int required, String... parameters) {
        this(Optional.empty(), required, List.of(parameters));
    }

    /** One that applies an operation to each element, and needs no lowering of its own. */
    Builtin(ScalarOp op) {
        this(
                Optional.of(op),
                op.arity(),
                op.arity() == 1 ? List.of("x") : List.of("a", "b", "c").subList(0, op.arity()));
    }

    Builtin(Optional<ScalarOp> op, int required, List<String> parameters) {
        this.op = op;
        this.required = required;
        this.parameters = parameters;
    }

    static Optional<Builtin> named(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }

    public Optional<ScalarOp> op() {
        return op;
    }

    public List<String> parameters() {
        return parameters;
    }

    List<String> requiredParameters() {
        return parameters.subList(0, required);
    }

    /** The axis of these reductions goes by name only, since {@code max(x, 1)} compares with 1. */
    List<String> positionalParameters() {
        boolean namedAxis = this == MAX || this == MIN || this == ALL || this == ANY;
        return namedAxis ? parameters.subList(0, parameters.size() - 1) : parameters;
    }

    /** A builtin's first operand answers to both {@code x} and {@code a}. */
    String canonicalParameter(String name) {
        List<String> synonyms = List.of("x", "a");
        return synonyms.contains(name) && synonyms.contains(parameters.getFirst()) ? parameters.getFirst() : name;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
