package dev.hone.tuner.tuning;

import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.search.Configuration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Tells the failures of the user's tuned values, which no other schedule can fix, from those of a schedule. */
final class FailureAttribution {
    private final Plan plan;
    private final Set<Map<String, String>> passed = new HashSet<>();
    private final Set<Map<String, String>> judged = new HashSet<>();

    FailureAttribution(Plan plan) {
        this.plan = plan;
    }

    /** Takes in an outcome, and says whether it rules out the configuration's variant. */
    boolean rulesOutVariant(Configuration configuration, Outcome outcome) {
        Map<String, String> variant = configuration.variant();
        judged.add(variant);
        if (!(outcome instanceof Outcome.Rejected(Failure failure))) {
            passed.add(variant);
            return false;
        }
        boolean neverPassed = !passed.contains(variant);
        return switch (failure.kind()) {
            case UNFIT -> isLaunch();
            case COMPILE -> !plan.builds(configuration);
            case TIMEOUT -> isLaunch() && neverPassed;
            case LOST -> neverPassed && (isLaunch() || !passed.isEmpty());
            case UNSAFE -> true;
            case WRONG, CRASH ->
                isLaunch()
                        ? !failure.message().endsWith(Failure.RIGHT_IN_CHECKED_MODE)
                        : neverPassed
                                && !passed.isEmpty()
                                && configuration.equals(plan.space().defaults().with(variant));
        };
    }

    /** Whether a variant's first outcome is still to come, and could spare it further trials. */
    boolean awaitsFirstOutcome(Configuration configuration) {
        return isLaunch() && !judged.contains(configuration.variant());
    }

    private boolean isLaunch() {
        return plan.instance().standard() instanceof SimtProgram;
    }
}
