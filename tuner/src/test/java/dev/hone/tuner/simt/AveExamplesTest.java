package dev.hone.tuner.simt;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Reference;
import dev.hone.model.Report;
import dev.hone.model.Scalar;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernels in {@code kernels/ave} pass a final: every set of inputs against the reference, and checked mode. */
class AveExamplesTest {
    private static final Project EXAMPLES = Project.load(Path.of("../kernels/ave"));

    @ParameterizedTest
    @ValueSource(
            strings = {"axpy_in_place", "gemm_bf16", "softmax_shuffle", "to_column_major", "gemm_mma", "gemm_mfma"})
    void theFirstAndLastVariantsMatchTheReference(String name) {
        Kernel kernel = EXAMPLES.kernel(name);
        Plan plan = new Plan(kernel.at(kernel.shapes().getFirst()), Workshop.TARGET);
        assertThat(plan.problem().oracle()).isInstanceOf(Reference.class);
        List<Candidate> candidates = Stream.of(
                        plan.instance().variants().getFirst(),
                        plan.instance().variants().getLast())
                .map(variant ->
                        plan.candidate(plan.space().defaults().with(Maps.transformValues(variant, Scalar::toString))))
                .toList();

        Report.Finals finals = (Report.Finals)
                Workshop.perform(new Job.Compare(plan.problem(), candidates, Workshop.TIME, Workshop.TIMEOUT))
                        .getFirst();

        assertThat(finals.trials())
                .map(Report.Trial::outcome)
                .hasSize(2)
                .doesNotHaveAnyElementsOfTypes(Outcome.Rejected.class);
        assertThat(finals.warnings()).isEmpty();
    }
}
