package dev.hone.frontend.ave;

import com.google.common.collect.Lists;
import dev.hone.frontend.ave.host.Dependencies;
import dev.hone.frontend.ave.host.Evaluator;
import dev.hone.frontend.ave.host.HostBinding;
import dev.hone.frontend.ave.host.HostModule;
import dev.hone.frontend.ave.host.JitFunction;
import dev.hone.frontend.ave.lowering.Specializer;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.DeepStack;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.ErrorList;
import dev.hone.frontend.source.Source;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A parsed and checked Python file with Ave's jit functions in it. Immutable, so threads may share it. */
public final class AveFile {
    private final Source source;
    private final HostModule module;
    private final List<Diagnostic> diagnostics;
    private final List<String> warnings;
    private final List<AveFunction> functions;

    private AveFile(Source source, Function<String, Set<String>> supplied) {
        this.source = source;
        module = new HostModule(source);
        ErrorList errors = listOf(module.errors());
        ErrorList differences = listOf(module.warnings());
        Specializer specializer = new Specializer(module, errors, differences);
        List<JitFunction> found = module.functions();
        Evaluator known = new Evaluator(
                Map.of(),
                found.stream()
                        .flatMap(function -> supplied.apply(function.name()).stream())
                        .collect(Collectors.toSet()));
        List<Specializer.Checked> checked = found.stream()
                .map(function -> specializer.check(function, known))
                .toList();
        Evaluator evaluator = new Evaluator(Map.of());
        Dependencies dependencies = new Dependencies(evaluator);
        functions = IntStream.range(0, found.size())
                .mapToObj(index -> new AveFunction(
                        checked.get(index).header(),
                        specializer.isCalled(found.get(index)),
                        found.get(index).defaults(evaluator),
                        constants(checked.get(index), dependencies)))
                .toList();
        diagnostics = errors.sorted();
        warnings =
                differences.sorted().stream().map(Diagnostic::renderAsWarning).toList();
    }

    /** Never throws for a bad source. A file with no jit function has no functions and no diagnostics. */
    public static AveFile parse(Source source) {
        return parse(source, _ -> Set.of());
    }

    /**
     * Leaves what depends on some constants to {@link #specialize}, since their values in the source may be placeholders.
     *
     * @param supplied the names that will have bindings, by function
     */
    public static AveFile parse(Source source, Function<String, Set<String>> supplied) {
        return DeepStack.call(() -> new AveFile(source, supplied));
    }

    /** The errors that can be found with no bindings, in source order. */
    public List<Diagnostic> diagnostics() {
        return diagnostics;
    }

    /** Rendered, with positions: where the source means something else to upstream Ave. */
    public List<String> warnings() {
        return warnings;
    }

    /** In source order, broken ones included. */
    public List<AveFunction> functions() {
        return functions;
    }

    /**
     * Builds a kernel for one launch geometry.
     *
     * @param bindings values for constexpr parameters, and for constants of the module or of a factory, whose derived
     *     constants follow. One for a runtime scalar makes it a constant, and takes it out of the kernel's parameters.
     *     Other names are ignored.
     * @throws CompileException with the errors of this function and its helpers, and those that make the file invalid Python
     */
    public SimtKernel specialize(String function, Map<String, Scalar> bindings, Geometry geometry) {
        return specialize(function, bindings, Map.of(), geometry);
    }

    /**
     * Likewise, with some runtime scalars computed from ranged sizes. The caller adds the parameters for those sizes.
     *
     * @param computed for each such scalar, a {@link Term.Size} or an f64
     */
    public SimtKernel specialize(
            String function, Map<String, Scalar> bindings, Map<String, Term> computed, Geometry geometry) {
        JitFunction root = find(function);
        ErrorList errors = listOf(module.errors());
        return DeepStack.call(() ->
                        new Specializer(module, errors, new ErrorList()).specialize(root, bindings, computed, geometry))
                .orElseThrow(() -> new CompileException(errors.sorted()));
    }

    /** The value of any constant in a function's reach, whether or not it reads it, with some constants overridden. */
    public Optional<Scalar> constant(String function, String name, Map<String, Scalar> bindings) {
        JitFunction root = find(function);
        return root.scope()
                .captured(name)
                .flatMap(constant -> DeepStack.call(() -> new Dependencies(new Evaluator(bindings))
                        .value(constant, root.definition().name().span().start())));
    }

    /** The constants that such a constant derives from, however indirectly. */
    public List<String> origins(String function, String name) {
        Set<HostBinding> constant =
                find(function).scope().captured(name).map(Set::of).orElse(Set.of());
        return DeepStack.call(() -> new Dependencies(new Evaluator(Map.of())).closure(constant)).stream()
                .map(origin -> origin.name().text())
                .filter(origin -> !origin.equals(name))
                .toList();
    }

    private JitFunction find(String name) {
        List<JitFunction> all = module.functions();
        return all.stream()
                .filter(function -> function.name().equals(name))
                .findFirst()
                .orElseThrow(() -> source.lacks("jit function", name, Lists.transform(all, JitFunction::name)));
    }

    private static List<AveFunction.Constant> constants(Specializer.Checked function, Dependencies dependencies) {
        int position = function.header().span().start();
        return dependencies.closure(function.constants()).stream()
                .map(constant -> new AveFunction.Constant(
                        constant.name().text(),
                        constant.name().span(),
                        dependencies.value(constant, position),
                        dependencies.of(constant).stream()
                                .map(source -> source.name().text())
                                .distinct()
                                .toList()))
                .toList();
    }

    private static ErrorList listOf(List<Diagnostic> diagnostics) {
        ErrorList list = new ErrorList();
        diagnostics.forEach(list::add);
        return list;
    }
}
