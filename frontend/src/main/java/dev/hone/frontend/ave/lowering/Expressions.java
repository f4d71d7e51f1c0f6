package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/** Lowers expressions. One that is wrong is reported and becomes unknown, so its neighbours are still checked. */
record Expressions(Frame frame) {
    Operand lower(Expression expression) {
        return frame.step(expression.span(), () -> value(expression));
    }

    List<Operand> lowerAll(List<Expression> expressions) {
        return expressions.stream().map(this::lower).toList();
    }

    /** What is called, or what an attribute belongs to. */
    Operand head(Expression expression) {
        return expression instanceof Expression.Name name
                ? frame.step(name.span(), () -> new Names(frame).read(name, false))
                : lower(expression);
    }

    /** Like {@link #lower}, but a row of a tensor stays a reference to its memory. */
    Operand reference(Expression expression) {
        if (!(expression instanceof Expression.Subscript subscript)) {
            return lower(expression);
        }
        return frame.step(expression.span(), () -> subscript(subscript, true));
    }

    /** What a subscript applies to. A row is flat, as it would be if it were read, but is not read. */
    Operand base(Expression.Subscript subscript) {
        Operand base = reference(subscript.base());
        if (!(subscript.base() instanceof Expression.Subscript && base.value() instanceof AveValue.Tensor part)) {
            return base;
        }
        return frame.step(
                base.span(),
                () -> part.layout().isRow()
                        ? new AveValue.Tensor(
                                part.address(),
                                part.element(),
                                Layout.flat(List.of(part.layout().line().orElseThrow())))
                        : part);
    }

    private AveValue value(Expression expression) {
        LoweringContext context = frame.context;
        Span span = expression.span();
        return switch (expression) {
            case Expression.Name name -> new Names(frame).read(name, true);
            case Expression.Int literal -> integer(literal);
            case Expression.Real literal -> AveValue.Scalar.literal(ScalarType.F64, literal.value());
            case Expression.Bool literal -> AveValue.Scalar.literal(ScalarType.BOOL, literal.value() ? 1 : 0);
            case Expression.Text literal -> new AveValue.Text(literal.value());
            case Expression.None _ -> new AveValue.Nothing();
            case Expression.Tuple tuple ->
                new AveValue.Tuple(lowerAll(tuple.items()).stream()
                        .map(item -> item.value().kept(context.builder(), "item"))
                        .toList());
            case Expression.Attribute attribute -> Symbols.member(head(attribute.base()), attribute.member());
            case Expression.Subscript subscript -> subscript(subscript, false);
            case Expression.Call call -> call(call, "an unnamed tensor");
            case Expression.Unary unary -> context.operators().unary(span, unary.operator(), lower(unary.operand()));
            case Expression.Binary binary ->
                context.operators().binary(span, binary.operator(), lower(binary.left()), lower(binary.right()));
            case Expression.Comparison chain ->
                new ShortCircuits(frame)
                        .compare(chain, 0, lower(chain.operands().getFirst()));
            case Expression.Logical logical -> new ShortCircuits(frame).logical(logical);
            case Expression.Conditional choice -> new ShortCircuits(frame).conditional(choice);
            case Expression.Invalid invalid -> throw new Rejection(span, invalid.message());
        };
    }

    private static AveValue integer(Expression.Int literal) {
        BigInteger value = literal.value();
        if (value.bitLength() > Long.SIZE) {
            throw new Rejection(literal.span(), "this integer has more than 64 bits");
        }
        return new AveValue.Scalar(
                ScalarType.I32,
                Term.of(ElementType.I32, value.intValue()),
                AveValue.Stage.LITERAL,
                Optional.of(value).filter(written -> written.bitLength() >= Integer.SIZE));
    }

    private AveValue subscript(Expression.Subscript subscript, boolean refers) {
        LoweringContext context = frame.context;
        Span span = subscript.span();
        Operand base = base(subscript);
        List<Operand> indices = indices(subscript);
        if (base.value() instanceof AveValue.Vector vector) {
            return context.vectors().extract(span, vector, indices);
        }
        if (base.value() instanceof AveValue.Tuple) {
            throw new Rejection(span, "a tuple cannot be subscripted", "unpack it, as in `a, b = pair`");
        }
        AveValue.Tensor part = context.tensors().part(span, base.tensor(), indices);
        return refers && part.layout().rank() > 0 ? part : context.tensors().read(part, span);
    }

    List<Operand> indices(Expression.Subscript subscript) {
        if (subscript.indices().isEmpty()) {
            throw new Rejection(subscript.span(), "expected a subscript");
        }
        return lowerAll(subscript.indices());
    }

    /** @param name for any memory that the call allocates */
    AveValue call(Expression.Call call, String name) {
        Operand callee = head(call.callee());
        if (callee.value() instanceof AveValue.Helper helper) {
            List<Operand> arguments =
                    call.arguments().stream().map(this::reference).toList();
            refuseKeywords(call);
            return new Inliner(frame, helper).call(call, arguments);
        }
        boolean wasInLayout = frame.isInLayout;
        frame.isInLayout |= callee.value() instanceof AveValue.Symbol(String path)
                && (path.equals("al.subview") || path.equals("al.make_layout"));
        List<Operand> arguments = lowerAll(call.arguments());
        frame.isInLayout = wasInLayout;
        if (callee.isUnknown()) {
            throw Rejection.silent();
        }
        refuseKeywords(call);
        return Builtins.call(frame, call.span(), name, callee, arguments);
    }

    static void refuseKeywords(Expression.Call call) {
        if (!call.keywords().isEmpty()) {
            throw new Rejection(
                    call.keywords().getFirst().name().span(),
                    "a call in a jit function takes no keyword arguments",
                    "pass it by position",
                    "note: upstream Ave silently drops keyword arguments");
        }
    }
}
