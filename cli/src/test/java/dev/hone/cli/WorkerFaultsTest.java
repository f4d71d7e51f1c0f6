package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.Test;

/** One search meets each fault in turn, since starting the processes costs more than any of them. */
class WorkerFaultsTest extends ClusterFixture {
    private static final int TRIALS = 48;

    private HoneProcess first;
    private HoneProcess second;
    private HoneProcess coordinator;

    @Test
    void everyTrialIsRecordedOnce() throws Exception {
        aSlowWorkersJobIsCopiedAndItsResultComesLate();
        oneWorkerIsKilledAndTheOtherFrozen();
        List<String> kept = theFrozenWorkerReturnsAndTheCoordinatorIsKilled();
        theRerunLosesItsWorkerToSigtermAndGetsAnother();

        JsonNode winner = coordinator.exits(0).json().at("/winners/0");
        assertThat(winner.get("measured_now").intValue()).isEqualTo(TRIALS - kept.size());
        assertThat(winner.get("rejected").intValue()).isZero();
        assertThat(stored()).containsAll(kept).hasSize(TRIALS);
        assertThat(second.log().lines()).allMatch(line -> line.matches("\\d{4}-\\d\\d-\\d\\dT[\\d:]{8}Z [a-z].*"));
    }

    private void aSlowWorkersJobIsCopiedAndItsResultComesLate() throws Exception {
        first = worker();
        first.hold();
        coordinator = start(List.of(), autotune(TRIALS, "--no-local-worker"));
        first.awaitHolding();
        second = worker();
        first.awaitLog("lease 1: another worker finished it first");
        second.hold();
        List<String> early = stored();
        first.release();
        first.await(() -> first.log().contains("lease 1: trials, 1 passed"));
        first.hold();
        first.awaitHolding();
        second.awaitHolding();
        assertThat(stored()).containsAll(early);
        assertThat(query("SELECT worker FROM trials ORDER BY id").getFirst()).endsWith("-" + second.process.pid());
    }

    private void oneWorkerIsKilledAndTheOtherFrozen() throws Exception {
        first.signal("KILL");
        second.signal("STOP");
        coordinator.awaitLog("-" + first.process.pid() + " is lost");
        coordinator.awaitLog("-" + second.process.pid() + " is lost");
        coordinator.awaitLog("waiting for a worker with cpu-");
    }

    private List<String> theFrozenWorkerReturnsAndTheCoordinatorIsKilled() throws Exception {
        int before = stored().size();
        second.release();
        second.signal("CONT");
        second.awaitLog("lost the coordinator");
        coordinator.await(() -> stored().size() > before);
        second.hold();
        second.awaitHolding();
        coordinator.signal("KILL");
        coordinator.exits(137);
        return stored();
    }

    private void theRerunLosesItsWorkerToSigtermAndGetsAnother() throws Exception {
        coordinator = start(List.of(), autotune(TRIALS, "--no-local-worker"));
        coordinator.awaitLog("-" + second.process.pid() + " joined");
        second.awaitHolding();
        int before = stored().size();
        second.signal("TERM");
        second.awaitLog("draining");
        second.release();
        assertThat(second.exits(0).err()).endsWith("stopped\n");
        assertThat(second.home.resolve("tmp")).isDirectoryNotContaining("glob:**/hone-worker-*");
        coordinator.awaitLog("-" + second.process.pid() + " left");
        coordinator.await(() -> stored().size() > before);
        assertThat(coordinator.log()).doesNotContain("is lost");
        worker();
    }
}
