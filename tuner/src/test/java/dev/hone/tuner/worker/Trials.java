package dev.hone.tuner.worker;

import com.google.common.collect.Maps;
import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.Scalar;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Makes candidates of an Ave kernel named {@code k}, and reads what became of them. */
final class Trials {
    private static final String IMPORTS = "import avelang\nimport avelang.language as al\n@avelang.jit\n";

    private Trials() {}

    /** In {@code toml}, a semicolon stands for a line break. */
    static Plan plan(Path directory, Target target, String kernel, String reference, String toml) throws IOException {
        Files.writeString(directory.resolve("k.py"), IMPORTS + kernel);
        Files.writeString(directory.resolve("r.tensor"), reference);
        Files.writeString(
                directory.resolve("hone.toml"),
                ("[kernels.k];" + toml + (reference.isEmpty() ? "" : ";reference = 'r'")).replaceAll("; *", "\n"));
        Kernel entry = Project.load(directory).kernel("k");
        return new Plan(entry.at(entry.shapes().getFirst()), target);
    }

    /** One for each variant, with the default schedule. */
    static List<Candidate> candidates(Plan plan) {
        return plan.instance().variants().stream()
                .map(variant ->
                        plan.candidate(plan.space().defaults().with(Maps.transformValues(variant, Scalar::toString))))
                .toList();
    }

    /** All its variants in one final. */
    static Report compare(Plan plan) {
        return Workshop.perform(new Job.Compare(plan.problem(), candidates(plan), Workshop.TIME, Workshop.TIMEOUT))
                .getFirst();
    }

    static List<String> finals(Plan plan) {
        return describe(((Report.Finals) compare(plan)).trials(), candidates(plan));
    }

    static List<String> describe(List<Report.Trial> trials, List<Candidate> order) {
        Map<String, Report.Trial> byKey = Maps.uniqueIndex(trials, Report.Trial::candidate);
        return order.stream()
                .map(candidate -> byKey.get(candidate.key()).outcome() instanceof Outcome.Rejected(Failure failure)
                        ? failure.kind() + ": " + failure.message()
                        : "passed")
                .toList();
    }
}
