package dev.hone.cli;

import dev.hone.model.HoneException;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Plans the selected kernels for each target that turns up, and reports each error and warning once. */
final class KernelPlanner {
    private final List<Kernel> kernels;
    private final Terminal terminal;
    private final Map<Target, List<Plan>> plans = new HashMap<>();
    private final List<HoneException> errors = new ArrayList<>();

    /** Reports what is wrong with the project, unless only some of its kernels were asked for. */
    KernelPlanner(Project project, List<String> names, List<String> shapes, Terminal terminal) {
        this.terminal = terminal;
        project.warnings(names.isEmpty() && shapes.isEmpty()).forEach(terminal::warn);
        errors.addAll(names.isEmpty() ? project.errors() : List.of());
        errors.forEach(terminal::report);
        kernels = project.select(names, shapes.stream().map(Shape::parse).toList());
    }

    List<Plan> plans(Target target) {
        return plans.computeIfAbsent(target, _ -> {
            List<Plan> all = Plan.all(kernels, target, this::report);
            all.forEach(plan -> plan.instance().standard().warnings().forEach(terminal::warn));
            return all;
        });
    }

    /** What can be told with no target: whether any kernel is valid at one of its shapes. */
    boolean hasAnyInstance() {
        for (Kernel kernel : kernels) {
            for (Shape shape : kernel.shapes()) {
                try {
                    var _ = kernel.at(shape);
                    return true;
                } catch (HoneException error) {
                    report(error);
                }
            }
        }
        return false;
    }

    private void report(HoneException error) {
        if (errors.stream().noneMatch(earlier -> earlier.render().contains(error.render()))) {
            terminal.report(error);
            errors.add(error);
        }
    }

    List<HoneException> errors() {
        return List.copyOf(errors);
    }
}
