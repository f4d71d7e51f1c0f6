package dev.hone.frontend.tensor.lowering;

import com.google.common.collect.Streams;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.Body;
import dev.hone.frontend.tensor.syntax.Identifier;
import dev.hone.frontend.tensor.syntax.Statement;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lowers a function's body to branches and loops that yield the variables they assign, with no jumps.
 *
 * <p>Where one arm always returns, what follows moves into the other:
 *
 * <pre>
 * if c { return a }          r = branch c { a } else { rest; b }
 * rest; return b
 * </pre>
 *
 * <p>Any other early return yields a flag, which guards what follows:
 *
 * <pre>
 * for i in 0..n {            done, r = loop (false, zeros) { branch done { done, r } else { c, a } }
 *     if c { return a }      r2 = branch done { r } else { rest; b }
 * }
 * rest; return b
 * </pre>
 */
record ControlFlow(GraphBuilder graph, Frame frame, Statements statements, List<ValueType> resultTypes) {
    /** Whether the statements lowered so far have returned from their function, and with what. */
    private sealed interface Exit {
        Exit NEVER = new Never();

        record Never() implements Exit {}

        record Always(List<Computed> results) implements Exit {}

        /** The results mean something only where the scalar bool {@code returned} is true. */
        record Maybe(Computed returned, List<Computed> results) implements Exit {}
    }

    /** One side of a branch: its steps so far, and where they leave the variables and the function. */
    private record Arm(GraphBuilder.Region region, Map<Identifier, Computed> variables, Exit exit) {
        boolean returns() {
            return exit instanceof Exit.Always;
        }
    }

    ControlFlow(GraphBuilder graph, Frame frame, Expressions expressions, List<ValueType> resultTypes) {
        this(graph, frame, new Statements(graph, frame, expressions), resultTypes);
    }

    /** The function's results. */
    List<Computed> function(Body body) {
        Body whole = body;
        if (resultTypes.isEmpty()) {
            // With the last return written out, an earlier one needs no flag.
            List<Statement> all = new ArrayList<>(body.statements());
            all.add(new Statement.Return(List.of(), body.end()));
            whole = Body.of(all, body.span());
        }
        return sequence(whole, 0) instanceof Exit.Always always
                ? always.results()
                : graph.zeros(resultTypes, body.end());
    }

    private Exit sequence(Body body, int from) {

        for (int index = from; index < body.statements().size(); index++) {
            graph.budget().spend(1);
            Statement statement = body.statements().get(index);
            Exit exit = Exit.NEVER;
            switch (statement) {
                case Statement.Declare declare -> statements.declare(declare);
                case Statement.Assign assign -> statements.assign(assign);
                case Statement.Perform perform -> statements.perform(perform);
                case Statement.Return leave -> exit = new Exit.Always(statements.results(leave, resultTypes));
                case Statement.For loop -> exit = loop(loop);
                case Statement.If branch -> {
                    Operand condition = statements.condition(branch.condition());
                    Optional<Span> enclosing = frame.undecided();
                    if (condition instanceof Operand.Ranged) {
                        frame.setUndecided(Optional.of(branch.condition().span()));
                        condition = Adaptation.settle(
                                graph,
                                new LocatedOperand(condition, branch.condition().span()));
                    }
                    if (condition instanceof Computed computed) {
                        Arm whenTrue = arm(branch.span(), () -> sequence(branch.whenTrue(), 0));
                        Arm whenFalse = arm(branch.span(), () -> sequence(branch.whenFalse(), 0));
                        if (whenTrue.returns() != whenFalse.returns()) {
                            return merge(
                                    computed,
                                    extend(whenTrue, body, index + 1),
                                    extend(whenFalse, body, index + 1),
                                    body.span());
                        }
                        exit = merge(computed, whenTrue, whenFalse, branch.span());
                        if (!branch.mayReturn()) {
                            frame.setUndecided(enclosing);
                        }
                    } else {
                        exit = constantBranch(branch, condition);
                    }
                }
            }
            if (!(exit instanceof Exit.Never)) {
                return proceed(exit, body, index + 1);
            }
        }
        return Exit.NEVER;
    }

    private Exit constantBranch(Statement.If branch, Operand condition) {
        if (condition instanceof Operand.Known known) {
            boolean holds = known.elements().getFirst().equals(new Atom.Bool(true));
            return sequence(holds ? branch.whenTrue() : branch.whenFalse(), 0);
        }
        // Either arm may be right only for the values that take it, and so may what follows a return in one.
        return branch.mayReturn() ? new Exit.Always(graph.zeros(resultTypes, branch.span())) : Exit.NEVER;
    }

    /** Lowers the rest of a body, to run only where the function has not returned. */
    private Exit proceed(Exit exit, Body body, int from) {
        if (from == body.statements().size()) {
            return exit;
        }
        return switch (exit) {
            case Exit.Never _ -> sequence(body, from);
            case Exit.Always _ -> exit;
            case Exit.Maybe(Computed returned, List<Computed> results) -> {
                Span next = body.statements().get(from).span();
                Arm done = arm(next, () -> new Exit.Always(results));
                yield merge(returned, done, arm(next, () -> sequence(body, from)), body.span());
            }
        };
    }

    private Arm arm(Span span, Supplier<Exit> build) {
        graph.budget().spend(frame.variables().size() / GraphBuilder.OPERATION);
        return run(graph.open(span), new LinkedHashMap<>(frame.variables()), build);
    }

    private Arm extend(Arm arm, Body body, int from) {
        return run(arm.region(), arm.variables(), () -> proceed(arm.exit(), body, from));
    }

    private Arm run(GraphBuilder.Region region, Map<Identifier, Computed> variables, Supplier<Exit> build) {
        Map<Identifier, Computed> outer = frame.variables();
        frame.useVariables(variables);
        Exit exit = graph.within(region, build);
        frame.useVariables(outer);
        return new Arm(region, variables, exit);
    }

    /** Emits a branch that covers the source through the end of {@code scope}, whose own variables die with it. */
    private Exit merge(Computed condition, Arm whenTrue, Arm whenFalse, Span scope) {
        boolean always = whenTrue.returns() && whenFalse.returns();
        boolean never = whenTrue.exit() instanceof Exit.Never && whenFalse.exit() instanceof Exit.Never;
        Map<Integer, Identifier> holders = always || never ? Map.of() : holders(List.of(whenTrue, whenFalse), scope);
        List<Identifier> changed = new ArrayList<>();
        frame.variables().forEach((variable, before) -> {
            if (variable.span().start() < scope.start()
                    && Stream.of(whenTrue, whenFalse)
                            .anyMatch(arm -> (!arm.returns() || holders.containsValue(variable))
                                    && !holds(arm, variable, before))) {
                changed.add(variable);
            }
        });
        List<Computed> trueYields = yields(whenTrue, changed, !always && !never, holders, scope);
        List<Computed> falseYields = yields(whenFalse, changed, !always && !never, holders, scope);
        List<Computed> results = graph.freshLike(trueYields);
        if (!results.isEmpty()
                || !whenTrue.region().steps().isEmpty()
                || !whenFalse.region().steps().isEmpty()) {
            graph.add(new Step.Branch(
                    GraphBuilder.values(results),
                    condition.value(),
                    whenTrue.region().close(trueYields),
                    whenFalse.region().close(falseYields)));
        }
        List<Computed> rest = rebind(changed, results);
        return never ? Exit.NEVER : always ? new Exit.Always(rest) : maybe(rest, holders, scope);
    }

    private static boolean holds(Arm arm, Identifier variable, Computed value) {
        return valueIn(arm.variables(), variable).value().id() == value.value().id();
    }

    /**
     * By the number of a result, the tensor variable from before {@code scope} that every return in some arms gives for it. Such a
     * result is not yielded beside its variable, which would copy the tensor.
     */
    private Map<Integer, Identifier> holders(List<Arm> arms, Span scope) {
        Map<Integer, Identifier> holders = new HashMap<>();
        frame.tensorsBefore(scope)
                .forEach((variable, before) -> IntStream.range(0, resultTypes.size())
                        .filter(result -> arms.stream()
                                .allMatch(arm -> mayReturnOnly(
                                        arm.exit(), result, arm.variables().getOrDefault(variable, before))))
                        .forEach(result -> holders.putIfAbsent(result, variable)));
        return holders;
    }

    private static boolean mayReturnOnly(Exit exit, int result, Computed value) {
        return switch (exit) {
            case Exit.Never _ -> true;
            case Exit.Always always -> always.results().get(result).value().equals(value.value());
            case Exit.Maybe maybe -> maybe.results().get(result).value().equals(value.value());
        };
    }

    /** From a flag followed by the results that no variable holds. */
    private Exit.Maybe maybe(List<Computed> slots, Map<Integer, Identifier> holders, Span scope) {
        Map<Identifier, Computed> tensors = frame.tensorsBefore(scope);
        Iterator<Computed> next = slots.iterator();
        Computed returned = next.next();
        List<Computed> results = new ArrayList<>();
        for (int result = 0; result < resultTypes.size(); result++) {
            Identifier holder = holders.get(result);
            results.add(holder == null ? next.next() : valueIn(tensors, holder));
        }
        return new Exit.Maybe(returned, results);
    }

    /** The variables, then the flag if there is one, then the function's results if it may have returned. */
    private List<Computed> yields(
            Arm arm, List<Identifier> variables, boolean flagged, Map<Integer, Identifier> holders, Span span) {
        List<Computed> yields = valuesIn(arm.variables(), variables);
        if (flagged) {
            yields.addAll(graph.within(arm.region(), () -> flagAndResults(arm.exit(), holders, span)));
        } else if (arm.exit() instanceof Exit.Always always) {
            yields.addAll(always.results());
        }
        return yields;
    }

    private List<Computed> flagAndResults(Exit exit, Map<Integer, Identifier> holders, Span span) {
        Exit.Maybe maybe = switch (exit) {
            case Exit.Maybe given -> given;
            case Exit.Never _ -> new Exit.Maybe(flag(false, span), graph.zeros(resultTypes, span));
            case Exit.Always always -> new Exit.Maybe(flag(true, span), always.results());
        };
        return Stream.concat(
                        Stream.of(maybe.returned()),
                        IntStream.range(0, resultTypes.size())
                                .filter(result -> !holders.containsKey(result))
                                .mapToObj(maybe.results()::get))
                .toList();
    }

    private Computed flag(boolean value, Span span) {
        return graph.constant(new Scalar.Bool(value), ElementType.BOOL, span);
    }

    private Exit loop(Statement.For loop) {
        Span span = loop.span();
        Computed start = statements.loopBound(loop.start());
        Computed end = statements.loopBound(loop.end());
        List<Identifier> assigned = frame.function().assignedInLoop().getOrDefault(loop.index(), Set.of()).stream()
                .filter(frame.variables()::containsKey)
                .toList();
        List<Computed> initial = valuesIn(frame.variables(), assigned);
        Computed index = graph.fresh(ValueType.scalar(ElementType.I64));
        List<Computed> carried = new ArrayList<>(graph.freshLike(initial));
        frame.bind(loop.index(), index);
        rebind(assigned, carried);

        GraphBuilder.Region outer = graph.open(span);
        Supplier<Arm> lowerBody = () -> arm(span, () -> sequence(loop.body(), 0));
        // A body that may return ends up a level deeper, inside its guard.
        Arm arm = loop.mayReturn() ? graph.within(outer, lowerBody) : lowerBody.get();
        boolean flagged = !(arm.exit() instanceof Exit.Never);
        Map<Integer, Identifier> holders = flagged ? holders(List.of(arm), span) : Map.of();
        List<Computed> yields = yields(arm, assigned, flagged, holders, span);
        Block body = arm.region().close(yields);
        if (flagged) {
            List<Computed> notReturned = flagAndResults(Exit.NEVER, holders, span);
            initial.addAll(notReturned);
            carried.addAll(graph.freshLike(notReturned));
            List<Computed> guarded = graph.freshLike(carried);
            Block skip = new Block(List.of(), GraphBuilder.values(carried));
            outer.steps()
                    .add(new Step.Branch(
                            GraphBuilder.values(guarded),
                            carried.get(assigned.size()).value(),
                            skip,
                            body));
            body = outer.close(guarded);
        }
        List<Computed> results = graph.freshLike(initial);
        graph.add(new Step.Loop(
                GraphBuilder.values(results),
                start.value(),
                end.value(),
                GraphBuilder.values(initial),
                index.value(),
                GraphBuilder.values(carried),
                body));
        List<Computed> rest = rebind(assigned, results);
        return flagged ? maybe(rest, holders, span) : Exit.NEVER;
    }

    /** Gives the variables the first of the values, and returns the others. */
    private List<Computed> rebind(List<Identifier> variables, List<Computed> values) {
        Streams.forEachPair(variables.stream(), values.stream(), frame::bind);
        return values.subList(variables.size(), values.size());
    }

    private static List<Computed> valuesIn(Map<Identifier, Computed> state, List<Identifier> variables) {
        return variables.stream()
                .map(variable -> valueIn(state, variable))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private static Computed valueIn(Map<Identifier, Computed> state, Identifier variable) {
        return Objects.requireNonNull(state.get(variable));
    }
}
