package dev.hone.tuner.bundle;

import com.google.common.base.Suppliers;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.StagePlan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.tuning.Assembly;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds in today's sources the plans that a bundle's tasks were made from. */
final class BundledPlans {
    /**
     * One task's plans.
     *
     * @param portable for the architecture
     * @param own for the device that measured
     */
    record Found(Plan portable, Plan own, Supplier<Assembly> assembly) {
        Found(Plan portable, Plan own) {
            this(portable, own, Suppliers.memoize(() -> new Assembly(own, StagePlan.of(own))));
        }
    }

    private final Project project;
    private final Origin origin;
    private final Device device;
    private final Map<BundleTask, Found> functions = new HashMap<>();
    private final Supplier<List<Plan>> stages;

    /** The device is the one that measured. */
    BundledPlans(Project project, ResultRecord.Heading heading, Device device) {
        this.project = project;
        this.device = device;
        origin = heading.origin();
        // A bundle that went on from earlier results had its functions cut into stages for the device itself.
        stages = Suppliers.memoize(() -> heading.tasks().stream()
                .filter(task -> !task.isStage())
                .flatMap(task -> HoneException.unlessThrown(() -> of(task)).stream())
                .flatMap(function -> Stream.concat(
                        StagePlan.of(function.portable).stream(), function.assembly.get().stages().stream()))
                .map(StagePlan::plan)
                .toList());
    }

    /** Throws a {@link HoneException} if the project no longer has the kernel, the shape or the stage. */
    Found of(BundleTask task) {
        if (!task.isStage()) {
            return functions.computeIfAbsent(
                    task,
                    _ -> found(new Plan(
                            project.kernel(task.kernel()).at(Shape.parse(task.shape())),
                            origin.on(origin.compiledFor()))));
        }
        return found(stages.get().stream()
                .filter(stage -> stage.subject().kernel().equals(task.kernel()))
                .findFirst()
                .orElseThrow(() -> HoneException.input("none of the bundle's functions has that stage any more"))
                .on(origin.compiledFor()));
    }

    private Found found(Plan portable) {
        return new Found(portable, portable.on(device));
    }
}
