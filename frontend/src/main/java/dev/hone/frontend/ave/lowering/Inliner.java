package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.tensor.names.Wording;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Lowers one call of a helper in place. */
record Inliner(Frame caller, Value.Helper helper) {
    private static final int DEEPEST_CALL = 32;

    /** A row of a tensor comes as a reference. */
    Value call(Expression.Call call, List<Operand> arguments) {
        Context context = caller.context;
        Statement.Function function = helper.definition();
        context.called().add(function.name().span());
        List<Frame> stack = caller.stack();
        if (stack.stream().anyMatch(frame -> frame.function.definition().name().equals(function.name()))) {
            throw new Rejection(
                    call.callee().span(),
                    function.name() + " calls itself, and helpers cannot be recursive",
                    "use a loop");
        }
        if (stack.size() > DEEPEST_CALL) {
            throw new CompileException(Diagnostic.error(
                    call.callee().span(), "calls of helpers may nest at most " + DEEPEST_CALL + " deep"));
        }
        if (function.flaw().isPresent()) {
            context.report().error(function.flaw().get());
            return new Value.Unknown();
        }
        if (arguments.size() != function.parameters().size()) {
            throw new Rejection(
                    call.span(),
                    "%s takes %s, but this call has %d"
                            .formatted(
                                    function.name(),
                                    Wording.count(function.parameters().size(), "argument"),
                                    arguments.size()),
                    function.parameters().stream()
                                    .anyMatch(parameter ->
                                            parameter.defaultValue().isPresent())
                            ? new String[] {"note: defaults do not apply to a helper's call"}
                            : new String[0]);
        }
        Frame frame = new Frame(context, helper, Optional.of(caller));
        Signature signature = Signature.read(
                frame,
                index -> caller.step(call.span(), () -> constexpr(arguments.get(index)))
                        .value());
        List<Value> values = IntStream.range(0, arguments.size())
                .mapToObj(index -> caller.step(
                                call.span(),
                                () -> pass(
                                        arguments.get(index),
                                        signature.types().get(index),
                                        function.parameters().get(index).name()))
                        .value())
                .toList();
        return context.report().inCall(call.span(), () -> signature.lowerBody(frame, values));
    }

    private static Value constexpr(Operand argument) {
        if ((argument.value() instanceof Value.Scalar scalar && scalar.isStatic())
                || argument.value() instanceof Value.Dtype) {
            return argument.value();
        }
        throw argument.mismatch("a static value for an `al.constexpr` parameter");
    }

    private Value pass(Operand argument, Value type, Expression.Name parameter) {
        return switch (type) {
            case Value.Dtype(ScalarType scalar) ->
                Value.Scalar.runtime(
                        scalar,
                        caller.context.conversions().passed(argument, scalar).term());
            case Value.TensorOf tensor ->
                argument.value() instanceof Value.Vector vector
                        ? copy(argument, vector, tensor, parameter)
                        : refer(argument, tensor);
            case Value.PointerTo _ -> {
                if (!(argument.value() instanceof Value.Pointer)) {
                    throw argument.mismatch("a pointer");
                }
                yield argument.value();
            }
            default -> new Value.Unknown();
        };
    }

    private Value copy(Operand argument, Value.Vector vector, Value.TensorOf type, Expression.Name parameter) {
        Context context = caller.context;
        if (!vector.element().matches(type.element())
                || vector.elements().size() != type.layout().count()) {
            throw argument.mismatch(wanted(type), "reinterpret it with `al.view`");
        }
        Address address = context.storage()
                .temporary(
                        argument.span(),
                        parameter.text(),
                        type.layout().count() * type.element().bytes());
        context.tensors()
                .store(address, context.vectors().as(vector, type.element()).elements(), argument.span());
        return new Value.Tensor(address, type.element(), context.layouts().contiguous(type.layout()));
    }

    /** A tensor of the declared shape keeps its strides. Any other of as many bytes is reinterpreted. */
    private static Value refer(Operand argument, Value.TensorOf type) {
        Value.Tensor tensor = argument.tensor();
        Layout given = tensor.layout();
        Layout declared = type.layout();
        if (tensor.element().matches(type.element())
                && given.rank() == declared.rank()
                && IntStream.range(0, given.rank())
                        .allMatch(axis -> !given.axes().get(axis).isStatic()
                                || given.axes().get(axis).size()
                                        == declared.axes().get(axis).size())) {
            List<Layout.Axis> axes = IntStream.range(0, given.rank())
                    .mapToObj(axis -> new Layout.Axis(
                            declared.axes().get(axis).extent(),
                            true,
                            given.axes().get(axis).stride()))
                    .toList();
            return new Value.Tensor(tensor.address(), type.element(), new Layout(axes, declared.groups()));
        }
        if (!given.isStatic()
                || given.count() * tensor.element().bytes()
                        != declared.count() * type.element().bytes()) {
            throw argument.mismatch(
                    wanted(type), "note: a tensor of another shape or type must be static, and have as many bytes");
        }
        return new Value.Tensor(tensor.address(), type.element(), declared);
    }

    private static String wanted(Value.TensorOf type) {
        return "a tensor of " + type.layout().shapeText() + type.element();
    }
}
