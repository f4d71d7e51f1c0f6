package dev.hone.tuner.worker;

import static dev.hone.tuner.driver.DriverDouble.toolchain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.Gpu;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.Devices;
import dev.hone.node.Machine;
import dev.hone.runner.driver.Card;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which card a worker takes, against the test double of the drivers. */
class GpuChoiceTest {
    private static final long GIB = 1L << 30;

    private static Target target;
    private static Plan plan;

    @BeforeAll
    static void plan(@TempDir Path directory) throws IOException {
        target = Target.local(toolchain(), "cuda", OptionalInt.empty(), Workshop.TIME);
        plan = Trials.plan(directory, target, """
                def k(x: al.Tensor((1,), al.f32), out: al.Tensor((1,), al.f32)):
                    out[0] = x[0]
                """, "func r(x: f32[1]) -> f32[1] { return x }", "grid = 1; block = 1");
    }

    /** With three cards of 80 GiB. */
    private static Machine machine(String... settings) {
        List<String> all = new ArrayList<>(List.of("CUDA=sm_90,sm_90,sm_90", "MEMORY=" + 80 * GIB));
        all.addAll(List.of(settings));
        return new Machine(toolchain(all.toArray(String[]::new)), target.device());
    }

    /** Of a final, which must time its one candidate. */
    private static List<String> warnings(Machine machine) {
        List<Report> reports = new ArrayList<>();
        machine.perform(
                new Job.Compare(plan.problem(), Trials.candidates(plan), Workshop.TIME, Workshop.TIMEOUT),
                reports::add);
        Report.Finals finals = (Report.Finals) reports.getFirst();
        assertThat(Trials.describe(finals.trials(), Trials.candidates(plan))).containsExactly("passed");
        return finals.warnings();
    }

    @Test
    void busyCardsArePassedOverAndLeftFree() {
        try (Machine first = machine("EXCLUSIVE=1", "TAKEN=0,%d,%d".formatted(10 * GIB, 8 * GIB));
                Machine second = machine("EXCLUSIVE=1,1")) {
            assertThat(warnings(first)).isEmpty();
            assertThatThrownBy(() -> warnings(second)).hasMessage("""
                    no Driver Double sm_90 on this host can be used:
                    card 0 cannot be opened: cuDevicePrimaryCtxRetain gave CUDA_ERROR_DEVICE_UNAVAILABLE
                    card 1 cannot be opened: cuDevicePrimaryCtxRetain gave CUDA_ERROR_DEVICE_UNAVAILABLE
                    card 2 is in use by another Hone worker""");
        }
    }

    @Test
    void withNoIdleCardTheEmptiestIsSharedWithAWarning() {
        try (Machine machine = machine("TAKEN=%d,%d,%d".formatted(70 * GIB, 20 * GIB, 40 * GIB))) {
            assertThat(warnings(machine))
                    .singleElement()
                    .asString()
                    .contains("no idle GPU", "20.0 of the 80.0 GiB of card 1");
        }
    }

    @Test
    void migInstancesOfOneCardEachTakeAWorkerEvenIfTheirMemoryIsUnknown() {
        try (Machine first = machine("MIG=1");
                Machine second = machine("MIG=1", "FAIL=cuMemGetInfo_v2:801")) {
            assertThat(warnings(first)).isEmpty();
            assertThat(warnings(second)).isEmpty();
        }
    }

    @Test
    void cardsWithNoUuidAreStillToldApart() {
        assertThat(Devices.survey(toolchain("HIP=gfx942,gfx942"), Gpu.Vendor.HIP)
                        .cards())
                .hasSize(2)
                .allMatch(card -> card.uuid().matches("0{32}"))
                .map(Card::identity)
                .doesNotHaveDuplicates();
    }
}
