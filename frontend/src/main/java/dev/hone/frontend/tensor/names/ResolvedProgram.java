package dev.hone.frontend.tensor.names;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/** A file's functions with their names resolved, and the graph of their calls. */
public final class ResolvedProgram {
    static final int MAX_CALL_DEPTH = 64;

    private final Map<String, ResolvedFunction> functions = new LinkedHashMap<>();
    private final List<ResolvedFunction> calleesFirst = new ArrayList<>();
    private final Map<String, Integer> callDepths = new HashMap<>();
    private final Set<String> cut = new HashSet<>();

    private final ListMultimap<String, Diagnostic> errors = ArrayListMultimap.create();

    public ResolvedProgram(List<FunctionDefinition> parsed) {
        Map<String, FunctionDefinition> definitions = new LinkedHashMap<>();
        for (FunctionDefinition definition : parsed) {
            Identifier name = definition.name();
            if (definitions.putIfAbsent(name.name(), definition) != null) {
                errors.put(
                        name.name(),
                        Diagnostic.error(name.span(), name + " is defined twice", "rename one of the two"));
                errors.putAll(name.name(), definition.errors());
            }
        }
        Spelling spelling = new Spelling(definitions.keySet());
        definitions.forEach((name, definition) -> {
            ResolvedFunction function = new Resolver(definition, definitions, spelling).resolve();
            functions.put(name, function);
            errors.putAll(name, function.errors());
        });
        functions.values().forEach(this::visit);
    }

    /** In source order. */
    public List<ResolvedFunction> functions() {
        return List.copyOf(functions.values());
    }

    /** Each function comes after those it calls, recursion aside. */
    public List<ResolvedFunction> calleesFirst() {
        return Collections.unmodifiableList(calleesFirst);
    }

    public Optional<ResolvedFunction> function(String name) {
        return Optional.ofNullable(functions.get(name));
    }

    /** Whether it closes a cycle of calls or starts too long a chain. Inlining that stops at these always ends. */
    public boolean isCut(ResolvedFunction function) {
        return cut.contains(function.name());
    }

    public List<Diagnostic> errors() {
        return List.copyOf(errors.values());
    }

    /** The errors of a function and of all that it calls, directly or not. */
    public List<Diagnostic> errorsReachableFrom(ResolvedFunction root) {
        Traverser<String> calls = Traverser.forGraph(
                name -> Lists.transform(function(name).orElseThrow().calls(), Identifier::name));
        return Streams.stream(calls.breadthFirst(root.name()))
                .flatMap(name -> errors.get(name).stream())
                .toList();
    }

    /** Depth first, with a stack of its own because a chain of calls may be as long as the file. */
    private void visit(ResolvedFunction root) {
        record Visit(ResolvedFunction function, Iterator<Identifier> calls) {}
        if (callDepths.containsKey(root.name())) {
            return;
        }
        Deque<Visit> stack =
                new ArrayDeque<>(List.of(new Visit(root, root.calls().iterator())));
        SequencedSet<String> path = new LinkedHashSet<>(List.of(root.name()));
        while (!stack.isEmpty()) {
            Visit top = stack.getFirst();
            if (!top.calls().hasNext()) {
                finish(stack.pop().function());
                path.removeLast();
                continue;
            }
            Identifier call = top.calls().next();
            if (path.contains(call.name())) {
                reportRecursion(path, call);
            } else if (!callDepths.containsKey(call.name())) {
                ResolvedFunction callee = function(call.name()).orElseThrow();
                stack.push(new Visit(callee, callee.calls().iterator()));
                path.add(call.name());
            }
        }
    }

    private void finish(ResolvedFunction function) {
        int depth = 0;
        for (Identifier call : function.calls()) {
            depth = Math.max(depth, callDepths.getOrDefault(call.name(), 0) + 1);
        }
        callDepths.put(function.name(), depth);
        calleesFirst.add(function);
        if (depth > MAX_CALL_DEPTH) {
            cut.add(function.name());
        }
        // Its callers are too deep as well, for the same reason.
        if (depth == MAX_CALL_DEPTH + 1) {
            Identifier name = function.definition().name();
            errors.put(
                    function.name(),
                    Diagnostic.error(name.span(), "calls from " + name + " go more than " + MAX_CALL_DEPTH + " deep"));
        }
    }

    private void reportRecursion(SequencedSet<String> path, Identifier call) {
        String caller = path.getLast();
        if (!cut.add(caller)) {
            return;
        }
        List<String> cycle =
                path.stream().dropWhile(name -> !name.equals(call.name())).toList();
        errors.put(
                caller,
                Diagnostic.error(
                        call.span(),
                        "recursion is not allowed: "
                                + StringUtils.abbreviateMiddle(String.join(" -> ", cycle), "...", 200) + " -> "
                                + call.name(),
                        Builtin.named(call.name()).isPresent()
                                ? "this file's " + call + " hides the builtin; rename it to call the builtin"
                                : "repeat with a `for` loop"));
    }
}
