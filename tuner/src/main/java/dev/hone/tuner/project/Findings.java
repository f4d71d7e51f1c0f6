package dev.hone.tuner.project;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.HoneException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Keeps the first error at each position, since one mistake shows at every shape with other numbers. */
final class Findings {
    private final List<HoneException> errors;
    private final Set<Span> reported = new HashSet<>();

    Findings(List<HoneException> known) {
        errors = new ArrayList<>(known);
        for (HoneException error : known) {
            if (error instanceof CompileException failure) {
                failure.diagnostics().forEach(diagnostic -> reported.add(diagnostic.span()));
            }
        }
    }

    List<HoneException> errors() {
        return List.copyOf(errors);
    }

    void run(Runnable step) {
        try {
            step.run();
        } catch (CompileException failure) {
            List<Diagnostic> fresh = failure.diagnostics().stream()
                    .filter(diagnostic -> !reported.contains(diagnostic.span()))
                    .toList();
            fresh.forEach(diagnostic -> reported.add(diagnostic.span()));
            if (!fresh.isEmpty()) {
                errors.add(new CompileException(fresh));
            }
        } catch (HoneException failure) {
            if (errors.stream().map(HoneException::render).noneMatch(failure.render()::equals)) {
                errors.add(failure);
            }
        }
    }
}
