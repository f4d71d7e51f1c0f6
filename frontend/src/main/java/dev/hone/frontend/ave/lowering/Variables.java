package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.form.SizeFolding;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The names of one call of a function. Each branch and loop body is a scope. */
final class Variables {
    private record Block(Map<String, Variable> names, boolean isLoop, int openedAt) {}

    private final SimtBuilder builder;
    private final Map<String, Integer> assignments;
    private final Optional<Variables> enclosing;
    private final List<Block> blocks = new ArrayList<>(List.of(new Block(new LinkedHashMap<>(), false, 0)));
    private final Set<String> expired = new HashSet<>();
    private int clock;

    Variables(SimtBuilder builder, List<Statement> body, Optional<Variables> enclosing) {
        this.builder = builder;
        this.assignments = assignments(body);
        this.enclosing = enclosing;
    }

    /** How many statements assign each name, or an element of it. */
    static Map<String, Integer> assignments(List<Statement> body) {
        Map<String, Integer> counts = new HashMap<>();

        Deque<Expression> targets = new ArrayDeque<>();
        for (Statement statement : Statement.within(body)) {
            if (statement instanceof Statement.Assign assign) {
                targets.addAll(assign.targets());
            }
        }
        while (!targets.isEmpty()) {
            switch (targets.remove()) {
                case Expression.Name name -> counts.merge(name.text(), 1, Integer::sum);
                case Expression.Subscript subscript -> targets.add(subscript.base());
                case Expression.Tuple tuple -> targets.addAll(tuple.items());
                default -> {}
            }
        }
        return counts;
    }

    boolean isAssigned(String name) {
        return assignments.containsKey(name);
    }

    /** Whether a block that has ended declared the name. */
    boolean hasExpired(String name) {
        return expired.contains(name);
    }

    Optional<Variable> find(String name) {
        return blocks.reversed().stream()
                .map(block -> block.names().get(name))
                .filter(Objects::nonNull)
                .findFirst();
    }

    /** In the functions around a nested one. */
    Optional<Variable> findEnclosing(String name) {
        return enclosing.flatMap(outer -> outer.find(name).or(() -> outer.findEnclosing(name)));
    }

    Stream<String> names() {
        return Stream.concat(
                blocks.reversed().stream().flatMap(block -> block.names().keySet().stream()),
                enclosing.stream().flatMap(Variables::names));
    }

    /** Whether no branch and no loop is open. */
    boolean isAtTop() {
        return blocks.size() == 1;
    }

    boolean isInInnermostBlock(Variable variable) {
        return variable.depth == blocks.size();
    }

    AveValue read(Expression.Name use, Variable variable) {
        variable.lastRead = ++clock;
        if (variable.replacedAt.isPresent()) {
            throw uncarried(use, variable.replacedAt.get());
        }
        return variable.constant.isPresent() ? variable.constant.get() : variable.value;
    }

    void declare(String name, Variable.Kind kind, AveValue given) {
        AveValue value = given instanceof AveValue.Scalar scalar && kind != Variable.Kind.CONSTEXPR
                ? AveValue.Scalar.from(scalar.type(), scalar.term(), scalar)
                : given;
        boolean changes = kind != Variable.Kind.CONSTEXPR
                && assignments.getOrDefault(name, 0) > (kind == Variable.Kind.LOCAL ? 1 : 0);
        Variable variable = new Variable(
                kind,
                switch (value) {
                    case AveValue.Scalar scalar
                    when changes -> AveValue.Scalar.runtime(scalar.type(), builder.variable(name, scalar.term()));
                    case AveValue.Vector vector
                    when changes ->
                        vector.with(vector.elements().stream()
                                .map(element -> builder.variable(name, element))
                                .toList());
                    default -> value.kept(builder, name);
                },
                blocks.size());
        if (changes
                && value instanceof AveValue.Scalar scalar
                && (scalar.isStatic()
                        || scalar.term() instanceof Term.Constant
                        || SizeFolding.extent(scalar.term()).isPresent())) {
            variable.constant = Optional.of(scalar);
        }
        blocks.getLast().names().put(name, variable);
    }

    /** Gives a name a value that its registers cannot hold, which is an error if that would have to leave the block. */
    void replace(Expression.Name name, Variable old, AveValue value) {
        List<Block> inner = blocks.subList(old.depth, blocks.size());
        declare(name.text(), Variable.Kind.LOCAL, value);
        if (inner.stream().anyMatch(block -> block.isLoop() && block.openedAt() < old.lastRead)) {
            throw uncarried(name, name.span());
        }
        if (!inner.isEmpty()) {
            old.replacedAt = Optional.of(name.span());
        }
    }

    private static Rejection uncarried(Expression.Name use, Span assignment) {
        return new Rejection(
                use.span(),
                "the value that %s gets on line %d cannot leave its block".formatted(use, assignment.line()),
                "give it a new name there",
                "note: only a scalar or a vector of an unchanged type outlives a branch or an iteration");
    }

    /** Before a loop: what it assigns is no constant in it, even ahead of the assignment. */
    void enterLoop(List<Statement> body) {
        for (String name : assignments(body).keySet()) {
            find(name).ifPresent(variable -> {
                variable.isFrozenUpstream |=
                        variable.constant.filter(AveValue.Scalar::isStatic).isPresent();
                variable.constant = Optional.empty();
            });
        }
    }

    <T> T inBlock(boolean isLoop, Supplier<T> body) {
        blocks.add(new Block(new LinkedHashMap<>(), isLoop, clock));
        try {
            return body.get();
        } finally {
            expired.addAll(blocks.removeLast().names().keySet());
        }
    }
}
