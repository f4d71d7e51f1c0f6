package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.names.Invocation;
import dev.hone.frontend.tensor.names.ResolvedFunction;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.Identifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The variables of one call of a function, keyed by their declarations. */
final class Frame {
    /** How many calls an error lists before it skips to the outermost. */
    private static final int CALLS_SHOWN = 4;

    record Caller(Frame frame, Span call) {}

    private final ResolvedFunction function;
    private final Optional<Caller> caller;
    private final Consumer<Diagnostic> errors;
    private final Map<Identifier, Operand> fixed = new HashMap<>();
    private final Set<Identifier> defaulted = new HashSet<>();
    /** Only those that some statement assigns, since every branch copies them. */
    private Map<Identifier, Computed> variables = new LinkedHashMap<>();

    /** A condition on ranged sizes that decides whether the statements being lowered run. */
    private Optional<Span> undecided = Optional.empty();

    Frame(ResolvedFunction function, Optional<Caller> caller, Consumer<Diagnostic> errors) {
        this.function = function;
        this.caller = caller;
        this.errors = errors;
    }

    ResolvedFunction function() {
        return function;
    }

    boolean isReassigned(Identifier declaration) {
        return function.reassigned().contains(declaration);
    }

    void bind(Identifier declaration, Operand operand) {
        if (operand instanceof Computed computed && isReassigned(declaration)) {
            variables.put(declaration, computed);
        } else {
            fixed.put(declaration, operand);
        }
    }

    /** The tensors that are declared before a place, with those that are assigned first. */
    Map<Identifier, Computed> tensorsBefore(Span place) {
        Map<Identifier, Computed> tensors = new LinkedHashMap<>();
        Stream.of(variables, fixed)
                .forEach(bindings -> bindings.forEach((name, operand) -> {
                    if (name.span().start() < place.start()
                            && operand instanceof Computed computed
                            && !computed.shape().isScalar()) {
                        tensors.put(name, computed);
                    }
                }));
        return tensors;
    }

    void markDefaulted(Identifier declaration) {
        defaulted.add(declaration);
    }

    /** Empty if the declaration was rejected. */
    Optional<Operand> find(Identifier declaration) {
        return Optional.ofNullable(isReassigned(declaration) ? variables.get(declaration) : fixed.get(declaration));
    }

    Identifier declaration(Identifier use) {
        return Optional.ofNullable(function.declarations().get(use)).orElseThrow(Rejection::silent);
    }

    LocatedOperand read(Identifier use) {
        Identifier declaration = declaration(use);
        return new LocatedOperand(
                find(declaration).orElseThrow(Rejection::silent), use.span(), defaulted.contains(declaration));
    }

    Invocation invocation(Expression.Call call) {
        return Optional.ofNullable(function.invocations().get(call.callee())).orElseThrow(Rejection::silent);
    }

    /** The live map, which later assignments change. */
    Map<Identifier, Computed> variables() {
        return variables;
    }

    void useVariables(Map<Identifier, Computed> replacement) {
        variables = replacement;
    }

    Optional<Span> undecided() {
        return undecided;
    }

    void setUndecided(Optional<Span> condition) {
        undecided = condition;
    }

    /** Runs one unit of checking. If it is rejected, reports that with the calls and constexprs in force. */
    <T> Optional<T> attempt(Supplier<T> unit) {
        try {
            return Optional.of(unit.get());
        } catch (Rejection rejection) {
            rejection.diagnostic().ifPresent(error -> errors.accept(error.withNotes(context())));
            return Optional.empty();
        }
    }

    void check(Runnable unit) {
        attempt(() -> {
            unit.run();
            return true;
        });
    }

    /** As in {@code " with M = 4, N = 8"}, or empty if no constexpr has a value. */
    String constexprValues() {
        StringJoiner values = new StringJoiner(", ", " with ", "").setEmptyValue("");
        for (Identifier constexpr : function.definition().constexprs()) {
            if (fixed.get(constexpr) instanceof Operand.Known known) {
                values.add(constexpr.name() + " = " + known.elements().getFirst());
            } else if (fixed.get(constexpr) instanceof Operand.Ranged ranged) {
                ranged.formulas()
                        .getFirst()
                        .extent()
                        .ifPresent(value -> values.add(constexpr.name()
                                + (caller.isEmpty() ? " from " + value.min() + " to " + value.max() : " = " + value)));
            }
        }
        return values.toString();
    }

    private List<String> context() {
        List<String> notes = new ArrayList<>();
        Stream.iterate(
                        Optional.of(this),
                        Optional::isPresent,
                        inner -> inner.flatMap(each -> each.caller).map(Caller::frame))
                .flatMap(inner -> inner.orElseThrow().undecided.stream())
                .findFirst()
                .ifPresent(condition -> notes.add("note: the condition at " + condition
                        + " changes within the range, so both of its branches must be valid at every size"));
        Frame frame = this;
        while (frame.caller.isPresent()) {
            if (notes.size() < CALLS_SHOWN) {
                notes.add(frame.describe() + ", called at " + frame.caller.get().call());
            }
            frame = frame.caller.get().frame();
        }
        if (!frame.constexprValues().isEmpty()) {
            notes.add(frame.describe());
        }
        return notes;
    }

    private String describe() {
        return "note: in " + function.definition().name() + constexprValues();
    }
}
