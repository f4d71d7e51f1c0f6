package dev.hone.tuner.kernel;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.HoneException;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.KernelDirectory;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.search.Search;
import dev.hone.tuner.search.Strategy;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nine tuned names with ten values each. */
class LargeSpaceTest extends KernelDirectory {
    private static final List<String> NAMES = List.of("A", "B", "C", "D", "E", "F", "G", "H", "I");

    private Instance instance(String constraints) {
        write(
                "wide.tensor",
                "func wide(%s, LAST: constexpr, x: f32[64]) -> f32[64] { return x + x }"
                        .formatted(
                                NAMES.stream().map(name -> name + ": constexpr").collect(joining(", "))));
        Kernel kernel = configure("[kernels.wide]; args.LAST = 'H * I'; constraints = [" + constraints + "];"
                        + NAMES.stream()
                                .map(name -> "tune." + name + " = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];")
                                .collect(joining()))
                .kernel("wide");
        return kernel.at(kernel.shapes().getFirst());
    }

    private static int value(Configuration configuration, String name) {
        return Integer.parseInt(configuration.values().get(name));
    }

    @Test
    void everyProposalMeetsTheConstraintsAndBuilds() {
        Plan plan = new Plan(instance("'A > B', 'LAST == 12'"), Workshop.TARGET);
        assertThat(plan.space().defaults().variant()).containsEntry("A", "2").containsEntry("I", "6");
        Search search = new Search(plan.space(), Strategy.AUTO, 32, 0);
        assertThat(Stream.generate(() -> search.propose().orElseThrow()).limit(32))
                .allMatch(point -> value(point, "A") > value(point, "B"))
                .allMatch(point -> value(point, "H") * value(point, "I") == 12)
                .allMatch(plan::builds);
        assertThat(plan.offers(plan.space().defaults().with(Map.of("B", "2")))).isFalse();
    }

    @Test
    void anEmptySpaceNamesOnlyTheConstraintsThatEmptyIt() {
        assertThatThrownBy(() -> instance("'A > B', 'I < 3', 'LAST > 20'"))
                .isInstanceOfSatisfying(
                        HoneException.class,
                        error -> assertThat(error.render())
                                .contains(
                                        "no configuration meets the constraints",
                                        "`I < 3` rules out 80 of 100",
                                        "`LAST > 20` rules out 20 of 20")
                                .doesNotContain("`A > B`"));
    }

    @Test
    void aSpaceThatOnlySeemsEmptySaysSo() {
        assertThatThrownBy(() -> instance("'" + String.join(" * ", NAMES) + " == 11'"))
                .isInstanceOfSatisfying(
                        HoneException.class,
                        error -> assertThat(error.render())
                                .contains("no configuration was found", "== 11` rules out", "too many to try"));
    }

    @Test
    void aConstraintMayBeGuardedByOneOnLaterNames() {
        assertThat(instance("'A > I', '6 // (A - 1) == 3'")
                        .variants()
                        .getFirst()
                        .get("A"))
                .hasToString("3");
        assertThatThrownBy(() -> instance("'6 // (A - 1) == 3'")).hasMessageContaining("divides by zero");
        assertThatThrownBy(() -> instance("'100 // (A - 5) != 77'")).hasMessageContaining("divides by zero");
    }
}
