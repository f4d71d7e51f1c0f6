package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.Jumps;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.model.ElementType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The ways out of one call of a function and out of its loops, as flags for {@link Jumps}. */
final class Exits {
    /** A loop that is being lowered. */
    static final class Loop {
        /** Whether there is another iteration. */
        final Register goesOn = new Register("goes_on", ElementType.BOOL);
        /** Whether the rest of this iteration is skipped. */
        private final Register skips = new Register("skips", ElementType.BOOL);

        /** Whether code that can be reached clears {@code goesOn}. */
        boolean endsEarly;

        /** Whether the source has a {@code break} for it, reached or not. */
        boolean breaks;

        private boolean returns;
    }

    private final LoweringContext context;
    private final SimtBuilder builder;
    private final Statement.Function function;
    private final Register returned = new Register("returned", ElementType.BOOL);
    private final Deque<Loop> loops = new ArrayDeque<>();
    private Optional<Results> results = Optional.empty();
    private boolean hasReturned;
    private int jumps;

    Exits(LoweringContext context, Statement.Function function) {
        this.context = context;
        this.builder = context.builder();
        this.function = function;
    }

    /** Lowers the function's body, which tells whether its end can be reached, and gives the function's result. */
    AveValue function(Results declared, Supplier<Boolean> body) {
        results = Optional.of(declared);
        SimtBuilder.Fragment<Boolean> fragment = builder.capture(true, body);
        if (fragment.value() && declared.count() > 0) {
            context.report()
                    .error(function.name().span(), function.name() + " can reach its end without returning a value");
        }
        builder.splice(Jumps.resolve(returned, fragment.instructions()));
        return declared.value();
    }

    List<Instruction> iteration(Loop loop, boolean isEntered, Runnable body) {
        loops.push(loop);
        List<Instruction> instructions = builder.block(isEntered, body);
        loops.pop();
        return Jumps.resolve(loop.skips, instructions);
    }

    /** A thread that has returned from within the loop also leaves the one around it. */
    void after(Loop loop) {
        if (loop.returns && !loops.isEmpty()) {
            loops.getFirst().returns = true;
            builder.branch(returned, builder.block(true, () -> stop(loops.getFirst())), List.of());
        }
    }

    /** @param isAtTop whether the statement is in no branch and no loop */
    void leaveFunction(Statement.Return statement, Optional<Operand> value, boolean isAtTop) {
        boolean isOnlyExit = isAtTop && !hasReturned && builder.isReachable();
        hasReturned |= builder.isReachable();
        context.report().check(() -> results.orElseThrow().set(statement.span(), value, isOnlyExit));
        builder.checkNesting(++jumps);
        if (loops.isEmpty()) {
            builder.jump(returned);
        } else {
            loops.getFirst().returns |= builder.isReachable();
            builder.assign(returned, SimtBuilder.TRUE);
            stop(loops.getFirst());
        }
    }

    /** By {@code break} or {@code continue}. */
    void leaveIteration(Statement statement) {
        String word = "`" + statement.span().text() + "`";
        if (loops.isEmpty()) {
            context.report().error(statement.span(), word + " is outside a loop");
            return;
        }
        context.report()
                .warn(
                        statement.span(),
                        word + " works here, but upstream Ave ignores it",
                        "put the rest of the loop under an `if`");
        builder.checkNesting(++jumps);
        if (statement instanceof Statement.Break) {
            loops.getFirst().breaks = true;
            stop(loops.getFirst());
        } else {
            builder.jump(loops.getFirst().skips);
        }
    }

    private void stop(Loop loop) {
        loop.endsEarly |= builder.isReachable();
        builder.assign(loop.goesOn, SimtBuilder.FALSE);
        builder.jump(loop.skips);
    }
}
