package dev.hone.frontend.ave.lowering;

import com.google.common.collect.Streams;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Wording;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Lowers one call of a helper in place. */
record Inliner(Frame caller, AveValue.Helper helper) {
    private static final int DEEPEST_CALL = 32;

    /** A row of a tensor comes as a reference. */
    AveValue call(Expression.Call call, List<Operand> arguments) {
        LoweringContext context = caller.context;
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
            return new AveValue.Unknown();
        }
        List<Statement.Parameter> parameters = function.parameters();
        if (arguments.size() != parameters.size()) {
            String taken = Wording.count(parameters.size(), "argument");
            boolean hasDefaults = parameters.stream()
                    .anyMatch(parameter -> parameter.defaultValue().isPresent());
            throw new Rejection(
                            call.span(),
                            function.name() + " takes " + taken + ", but this call has " + arguments.size())
                    .withNoteIf(hasDefaults, "note: defaults do not apply to a helper's call");
        }
        Frame frame = new Frame(context, helper, Optional.of(caller));
        FunctionSignature signature = FunctionSignature.read(
                frame, index -> caller.attempt(call.span(), () -> constexpr(arguments.get(index))));
        List<AveValue> values = new ArrayList<>();
        for (Operand argument : arguments) {
            AveValue type = signature.types().get(values.size());
            Expression.Name name = parameters.get(values.size()).name();
            values.add(caller.attempt(call.span(), () -> pass(argument, type, name)));
        }
        return context.report().inCall(call.span(), () -> signature.lowerBody(frame, values));
    }

    private static AveValue constexpr(Operand argument) {
        if ((argument.value() instanceof AveValue.Scalar scalar && scalar.isStatic())
                || argument.value() instanceof AveValue.Dtype) {
            return argument.value();
        }
        throw argument.mismatch("a static value for an `al.constexpr` parameter");
    }

    private AveValue pass(Operand argument, AveValue type, Expression.Name parameter) {
        return switch (type) {
            case AveValue.Dtype(ScalarType scalar) ->
                AveValue.Scalar.runtime(
                        scalar, caller.context.casts().passed(argument, scalar).term());
            case AveValue.TensorOf tensor ->
                argument.value() instanceof AveValue.Vector vector
                        ? copy(argument, vector, tensor, parameter)
                        : refer(argument, tensor);
            case AveValue.PointerTo _ -> {
                if (!(argument.value() instanceof AveValue.Pointer)) {
                    throw argument.mismatch("a pointer");
                }
                yield argument.value();
            }
            default -> new AveValue.Unknown();
        };
    }

    private AveValue copy(Operand argument, AveValue.Vector vector, AveValue.TensorOf type, Expression.Name parameter) {
        LoweringContext context = caller.context;
        if (!vector.element().matches(type.element())
                || vector.elements().size() != type.layout().count()) {
            throw argument.mismatch(wanted(type), "reinterpret it with `al.view`");
        }
        Address address = context.allocator().temporary(argument.span(), parameter.text(), type.bytes());
        context.tensors()
                .store(address, context.vectors().as(vector, type.element()).elements(), argument.span());
        return new AveValue.Tensor(address, type.element(), context.layouts().contiguous(type.layout()));
    }

    /** A tensor of the declared shape keeps its strides. Any other of as many bytes is reinterpreted. */
    private static AveValue refer(Operand argument, AveValue.TensorOf type) {
        AveValue.Tensor tensor = argument.tensor();
        Layout given = tensor.layout();
        Layout declared = type.layout();
        if (tensor.element().matches(type.element())
                && given.rank() == declared.rank()
                && IntStream.range(0, given.rank())
                        .allMatch(axis -> !given.axes().get(axis).isStatic()
                                || given.axes().get(axis).size()
                                        == declared.axes().get(axis).size())) {
            List<Layout.Axis> axes = Streams.zip(
                            declared.axes().stream(),
                            given.axes().stream(),
                            (wanted, own) -> new Layout.Axis(wanted.extent(), true, own.stride()))
                    .toList();
            return new AveValue.Tensor(tensor.address(), type.element(), new Layout(axes, declared.groups()));
        }
        if (!given.isStatic() || given.count() * tensor.element().bytes() != type.bytes()) {
            throw argument.mismatch(
                    wanted(type), "note: a tensor of another shape or type must be static, and have as many bytes");
        }
        return type.at(tensor.address());
    }

    private static String wanted(AveValue.TensorOf type) {
        return "a tensor of " + type.layout().shapeText() + type.element();
    }
}
