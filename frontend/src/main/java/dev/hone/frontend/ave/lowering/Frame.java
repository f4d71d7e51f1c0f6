package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One inlined call of a function, or the kernel itself. */
final class Frame {
    /** In all the frames of a kernel together. */
    private static final int DEEPEST_EXPRESSION = 2000;

    final LoweringContext context;
    final AveValue.Helper function;
    final Optional<Frame> caller;
    final Variables variables;
    final Exits exits;

    /** Whether the arguments of a layout or a subview are being lowered. */
    boolean isInLayout;

    private int depth;

    Frame(LoweringContext context, AveValue.Helper function, Optional<Frame> caller) {
        this.context = context;
        this.function = function;
        this.caller = caller;
        variables = new Variables(context.builder(), function.definition().body(), function.enclosing());
        exits = new Exits(context, function.definition());
        depth = caller.map(outer -> outer.depth).orElse(0);
    }

    /** This and its callers, from the inside. */
    List<Frame> stack() {
        return Stream.iterate(Optional.of(this), Optional::isPresent, frame -> frame.flatMap(each -> each.caller))
                .flatMap(Optional::stream)
                .toList();
    }

    /** Lowers one expression, whose value is unknown if it is rejected. */
    AveValue attempt(Span span, Supplier<AveValue> lowering) {
        context.budget().spend(1);
        if (++depth > DEEPEST_EXPRESSION) {
            throw new CompileException(Diagnostic.error(
                    span,
                    "this expression is more than " + DEEPEST_EXPRESSION + " operations deep",
                    "split it over several statements"));
        }
        AveValue value = context.report().attempt(lowering).orElse(new AveValue.Unknown());
        depth--;
        return value;
    }

    Operand step(Span span, Supplier<AveValue> lowering) {
        return new Operand(span, attempt(span, lowering));
    }

    Expressions expressions() {
        return new Expressions(this);
    }

    Statements statements() {
        return new Statements(this);
    }
}
