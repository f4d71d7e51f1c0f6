package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.tuner.Workshop;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Right and wrong rewrites of small kernels in both languages. A negative FORM has a bug. */
class RewritesTest {
    static List<Kernel> kernels() {
        return Project.load(Path.of("src/test/resources/rewrites")).kernels();
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("kernels")
    void rightRewritesPassAndWrongOnesDoNot(Kernel kernel) {
        Plan plan = new Plan(kernel.at(kernel.shapes().getFirst()), Workshop.TARGET);
        List<String> outcomes = Trials.finals(plan);
        assertThat(IntStream.range(0, outcomes.size())).hasSizeGreaterThan(1).allSatisfy(index -> {
            String form = plan.instance().variants().get(index).get("FORM").toString();
            assertThat(outcomes.get(index))
                    .as("FORM=%s", form)
                    .matches(form.startsWith("-") ? "(?s)(WRONG|UNSAFE): .*" : "passed");
        });
    }
}
