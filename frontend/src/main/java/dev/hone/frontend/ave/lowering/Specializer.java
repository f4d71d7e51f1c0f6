package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.DeadCode;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.host.Evaluator;
import dev.hone.frontend.ave.host.HostBinding;
import dev.hone.frontend.ave.host.HostModule;
import dev.hone.frontend.ave.host.JitFunction;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.Roles;
import dev.hone.frontend.source.Budget;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.ErrorList;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.model.Scalar;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Checks and lowers the jit functions of one file. For one thread, which needs a deep stack. */
public final class Specializer {
    /** A check's findings: a function's header, and the constants that it and its helpers read. */
    public record Checked(FunctionHeader header, Set<HostBinding> constants) {}

    /** Each function is checked with its helpers inlined, so many small ones can add up. */
    private static final long STEPS_IN_A_FILE = 10L * SimtBuilder.MAX_STEPS;

    private final HostModule module;
    private final ErrorList errors;
    private final ErrorList warnings;
    private final Evaluator asWritten = new Evaluator(Map.of());
    private final Set<Span> called = new HashSet<>();
    private long spent;

    public Specializer(HostModule module, ErrorList errors, ErrorList warnings) {
        this.module = module;
        this.errors = errors;
        this.warnings = warnings;
    }

    /** Finds the errors that depend on no constexpr's value, no constant that the evaluator lacks, and no geometry. */
    public Checked check(JitFunction function, Evaluator evaluator) {
        Span name = function.definition().name().span();
        LoweringContext context = context(function, Optional.empty(), evaluator);
        FunctionHeader header = new FunctionHeader(function.name(), name, List.of(), 0);
        try {
            Root root = new Root(context, helper(function), Map.of(), Map.of(), Map.of());
            header = root.header(function.name());
            if (spent > STEPS_IN_A_FILE) {
                errors.add(Diagnostic.error(
                        name,
                        "the file is too large to check from here on: with helpers inlined, it exceeds the limit of about %d operations"
                                .formatted(STEPS_IN_A_FILE),
                        "split the file"));
            } else if (!DiagnosticSink.isFull(errors)) {
                root.lower();
            }
        } catch (CompileException limit) {
            limit.diagnostics().forEach(errors::add);
        }
        spent += context.budget().spent();
        return new Checked(header, context.constants().read());
    }

    /** Whether any of the functions that were checked calls this one. */
    public boolean isCalled(JitFunction function) {
        return called.contains(function.definition().name().span());
    }

    /** Empty if there is an error. */
    public Optional<SimtKernel> specialize(
            JitFunction function, Map<String, Scalar> bindings, Map<String, Term> computed, Geometry geometry) {
        Evaluator evaluator = new Evaluator(bindings);
        LoweringContext context = context(function, Optional.of(geometry), evaluator);
        try {
            Root root = new Root(context, helper(function), bindings, computed, function.defaults(evaluator));
            if (root.header(function.name()).resultCount() > 0) {
                context.report()
                        .error(
                                function.definition().result().orElseThrow().span(),
                                function.definition().name() + " returns a value, so it cannot be launched as a kernel",
                                "a kernel writes its results to a buffer");
            }
            List<Instruction> lowered = root.lower();
            if (errors.size() == 0) {
                context.builder().checkNesting(SimtBuilder.nesting(lowered));
                List<Instruction> body = DeadCode.remove(lowered);
                return Optional.of(new SimtKernel(
                        root.parameters(Roles.of(body)),
                        geometry,
                        body,
                        warnings.sorted().stream()
                                .map(Diagnostic::renderAsWarning)
                                .toList()));
            }
        } catch (CompileException limit) {
            limit.diagnostics().forEach(errors::add);
        }
        return Optional.empty();
    }

    private static AveValue.Helper helper(JitFunction function) {
        return new AveValue.Helper(function.definition(), function.scope(), Optional.empty());
    }

    private LoweringContext context(JitFunction function, Optional<Geometry> geometry, Evaluator evaluator) {
        Budget budget = new Budget(function.definition().name().span(), SimtBuilder.MAX_STEPS, 1);
        SimtBuilder builder = new SimtBuilder(budget);
        DiagnosticSink report = new DiagnosticSink(errors, warnings, geometry.isEmpty());
        Constants constants =
                new Constants(module, evaluator, asWritten, report, geometry.isEmpty(), new LinkedHashSet<>());
        return new LoweringContext(
                geometry,
                budget,
                builder,
                report,
                constants,
                new MemoryAllocator(builder),
                new BufferInference(),
                called);
    }
}
