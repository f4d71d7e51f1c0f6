package dev.hone.tuner.export;

import dev.hone.model.HoneException;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Kernel;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.project.Shape;
import dev.hone.tuner.search.Configuration;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Finds the stored winners that today's sources, toolchain and device still give. */
public final class CurrentWinners {
    private final Project project;
    private final List<Plan> plans;
    private final Target target;
    private final Map<String, Project> others = new HashMap<>();

    /** The plans are those of this run. */
    public CurrentWinners(Project project, List<Plan> plans, Target target) {
        this.project = project;
        this.plans = plans;
        this.target = target;
    }

    /** Each winner that is left out gets a warning. */
    public List<Entrant> among(List<Winner> winners, Consumer<String> warnings) {
        List<Entrant> entrants = new ArrayList<>();
        for (Winner winner : winners) {
            entrant(winner)
                    .ifPresentOrElse(
                            entrants::add,
                            () -> warnings.accept(
                                    "the stored winner for %s is not exported, since its source, configuration, toolchain or device has changed"
                                            .formatted(winner.subject())));
        }
        return entrants;
    }

    private Optional<Entrant> entrant(Winner winner) {
        try {
            Plan plan = plan(winner);
            return plan.current(new Configuration(winner.configuration()), winner.key())
                    .map(candidate -> new Entrant(winner, plan, candidate));
        } catch (HoneException _) {
            return Optional.empty();
        }
    }

    private Plan plan(Winner winner) {
        Subject subject = winner.subject();
        Target then = target.as(winner.origin());
        return plans.stream()
                .filter(plan -> plan.subject().equals(subject) && plan.target().equals(then))
                .findAny()
                .orElseGet(() -> new Plan(kernel(winner).at(Shape.parse(subject.shape())), then));
    }

    /** This project's kernel of that name. Failing that, the winner may come from another path that shares the database. */
    private Kernel kernel(Winner winner) {
        String name = winner.subject().kernel();
        try {
            return project.kernel(name);
        } catch (HoneException _) {
            return others.computeIfAbsent(winner.origin().project(), path -> Project.load(Path.of(path)))
                    .kernel(name);
        }
    }
}
