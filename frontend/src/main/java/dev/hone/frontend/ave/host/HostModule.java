package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
import dev.hone.frontend.ave.python.Parser;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The Python around the jit functions of a file. Immutable, so threads may share it. */
public final class HostModule {
    static final Set<String> DECORATORS = Set.of("avelang.jit", "avelang.runtime.jit.jit");

    private final List<JitFunction> functions = new ArrayList<>();
    private final IdentityHashMap<Statement.Function, JitFunction> byDefinition = new IdentityHashMap<>();
    private final List<Diagnostic> errors = new ArrayList<>();
    private final List<Diagnostic> warnings = new ArrayList<>();

    public HostModule(Source source) {
        Parser.Result parsed = Parser.parse(source);
        Scope module = new Scope(Scope.Kind.MODULE, "", Optional.empty());
        List<Map.Entry<Statement, Scope>> statements = new ArrayList<>();
        new Binder(module, (statement, scope) -> statements.add(Map.entry(statement, scope)))
                .bind(parsed.statements(), Scope.Region.ALL);

        Evaluator evaluator = new Evaluator(Map.of());
        JitCalls calls = new JitCalls(evaluator, warnings::add);
        List<JitFunction> all = new ArrayList<>();
        for (Map.Entry<Statement, Scope> each : statements) {
            if (each.getKey() instanceof Statement.Function function) {
                all.add(new JitFunction(function.name().text(), function, each.getValue()));
            } else {
                calls.read(each.getKey(), each.getValue());
            }
        }
        Set<Scope> jitScopes = new HashSet<>();
        Map<String, JitFunction> byPath = new LinkedHashMap<>();
        for (JitFunction function : all) {
            if (function.scope().enclosing().anyMatch(jitScopes::contains)) {
                continue;
            }
            if (!calls.passes(function.definition()) && !isJit(function, evaluator)) {
                warnIfDisguised(function.definition());
                continue;
            }
            jitScopes.add(function.scope());
            byDefinition.put(function.definition(), function);
            String path = function.scope().qualifiedName();
            if (byPath.containsKey(path) && isInUntakenBranch(function, evaluator)) {
                continue;
            }
            if (byPath.remove(path) != null) {
                Name name = function.definition().name();
                warnings.add(Diagnostic.error(name.span(), name + " is defined again, and Hone takes the last one"));
            }
            byPath.put(path, function);
        }
        Map<String, Long> counts =
                byPath.values().stream().collect(Collectors.groupingBy(JitFunction::name, Collectors.counting()));
        byPath.forEach((path, function) -> functions.add(
                counts.getOrDefault(function.name(), 0L) == 1
                        ? function
                        : new JitFunction(path, function.definition(), function.scope())));
        // A broken token may be what hides the jit functions.
        if (!functions.isEmpty() || source.text().contains("@avelang.jit")) {
            errors.addAll(parsed.errors());
        }
    }

    /** In source order. */
    public List<JitFunction> functions() {
        return List.copyOf(functions);
    }

    /** Empty for a function of the host. */
    public Optional<JitFunction> jitFunction(Statement.Function definition) {
        return Optional.ofNullable(byDefinition.get(definition));
    }

    /** What makes the file invalid Python, as far as Hone reads it. */
    public List<Diagnostic> errors() {
        return List.copyOf(errors);
    }

    public List<Diagnostic> warnings() {
        return List.copyOf(warnings);
    }

    /** Whether the name surely keeps an earlier function. */
    private static boolean isInUntakenBranch(JitFunction function, Evaluator evaluator) {
        Statement.Function definition = function.definition();
        return function.scope()
                                .parent()
                                .flatMap(outer -> outer.before(
                                        definition.name().text(),
                                        definition.span().end()))
                                .flatMap(binding -> evaluator.tryRead(binding, Integer.MAX_VALUE - 1))
                                .orElse(null)
                        instanceof HostValue.Function(Statement.Function kept)
                && !kept.span().equals(definition.span());
    }

    private void warnIfDisguised(Statement.Function function) {
        boolean takesBuffers = function.parameters().stream()
                .flatMap(parameter -> parameter.annotation().stream())
                .anyMatch(type -> type instanceof Expression.Call call
                        && call.callee() instanceof Expression.Attribute attribute
                        && Set.of("Pointer", "Tensor")
                                .contains(attribute.member().text()));
        if (takesBuffers && !function.decorators().isEmpty()) {
            warnings.add(Diagnostic.error(
                    function.name().span(),
                    function.name() + " has a kernel's parameters, but no decorator that Hone knows, so it is not read",
                    "a jit function takes `@avelang.jit`"));
        }
    }

    private boolean isJit(JitFunction function, Evaluator evaluator) {
        Optional<Diagnostic> error = Optional.empty();
        for (Expression callee : function.definition().decorators()) {
            Optional<HostValue> value =
                    evaluator.tryEvaluate(callee, function.scope().parent().orElseThrow());
            if (value.orElse(null) instanceof HostValue.Symbol(String path) && path.startsWith("avelang.")) {
                if (DECORATORS.contains(path)) {
                    return true;
                }
                error = Optional.of(Diagnostic.error(
                        callee.span(), "unknown decorator `" + path + "`", "a jit function takes `@avelang.jit`"));
            } else if (callee.span().text().startsWith("avelang.jit")) {
                error = Optional.of(
                        Diagnostic.error(callee.span(), "`avelang` is not imported here", "add `import avelang`"));
            }
        }
        error.ifPresent(errors::add);
        return error.isPresent();
    }
}
