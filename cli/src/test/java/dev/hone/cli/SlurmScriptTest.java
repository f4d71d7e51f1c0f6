package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs {@code configs/slurm.sh} with fakes of Slurm's commands and of Hone, which log their calls and open no socket. */
@Timeout(60)
class SlurmScriptTest {
    private static final Path SCRIPT = Path.of("../configs/slurm.sh").toAbsolutePath();

    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path job;

    @TempDir
    Path bin;

    @BeforeEach
    void allocateTwoNodes() throws IOException {
        // NODES has each node's name, and after a colon its number of GPUs.
        fake("srun", """
                options=$*
                while [[ $1 == -* ]]; do shift; done
                if [[ $options == *--exclude=a* ]]; then
                    [[ -n $SEEN_AS ]] && SLURM_LAUNCH_NODE_IPADDR=$SEEN_AS exec "$@"
                    exit 1
                fi
                for node in $NODES; do
                    (
                        unset SLURM_GPUS_ON_NODE
                        [[ $node != *:* ]] || export SLURM_GPUS_ON_NODE=${node#*:}
                        echo $BASHPID >> tasks
                        SLURMD_NODENAME=${node%:*} exec "$@"
                    ) &
                done
                wait
                echo "step ends" >> calls
                """);
        fake("scancel", "echo \"scancel $*\" >> calls; [[ ! -e tasks ]] || kill $(< tasks)");
        fake("my hone", """
                case $1 in
                    certs) touch "$2/node.key" ;;
                    worker)
                        trap 'sleep 0.3; [[ -e $5/node.key ]] && echo drained >> calls; exit' TERM
                        echo "log of a worker"
                        echo "on $SLURMD_NODENAME: ${*//"$5"/KEYS}" >> calls
                        for _ in {1..600}; do sleep 0.1; done
                        ;;
                    autotune)
                        echo "${*//"${*: -2:1}"/KEYS}" >> calls
                        for _ in {1..300}; do
                            (($(grep -c '^on ' calls) < WORKERS)) || exit "${STATUS:-0}"
                            sleep 0.1
                        done
                        exit 99
                        ;;
                esac
                """);
        environment.putAll(Map.of(
                "PATH", bin + ":" + System.getenv("PATH"),
                "HONE", bin.resolve("my hone").toString(),
                "SLURM_JOB_ID", "71234",
                "SLURM_JOB_NUM_NODES", "2",
                "SLURM_CPUS_ON_NODE", "16",
                "SLURMD_NODENAME", "a",
                "NODES", "a b",
                "SEEN_AS", "192.0.2.1",
                "WORKERS", "2"));
    }

    @Test
    void asksForAllOfEachNodeBeforeTheFirstCommandWhereSlurmStopsReading() throws IOException {
        assertThat(Files.readAllLines(SCRIPT).stream().takeWhile(line -> line.startsWith("#")))
                .contains("#SBATCH --exclusive", "#SBATCH --mem=0");
    }

    @Test
    void aCpuRunHasOneWorkerANodeWhichFinishesBeforeTheKeysGo() throws Exception {
        environment.putAll(Map.of("NODES", "a:4 b:4", "SLURM_GPUS_ON_NODE", "4", "STATUS", "1"));
        assertThat(run(1, "kernels", "--target", "cpu:znver3")).doesNotContain("warning");
        assertThat(calls())
                .containsExactlyInAnyOrder(
                        "autotune kernels --target cpu:znver3 --listen 192.0.2.1:21234 --tls KEYS --no-local-worker",
                        "on a: worker --join 192.0.2.1:21234 --tls KEYS",
                        "on b: worker --join 192.0.2.1:21234 --tls KEYS",
                        "scancel --signal=TERM 71234",
                        "drained",
                        "drained",
                        "step ends");
    }

    @ParameterizedTest
    @CsvSource({"--target cuda, cuda", "--target=hip:gfx942, hip"})
    void aGpuRunHasAWorkerForEachGpuOfEachNode(String target, String device) throws Exception {
        environment.putAll(Map.of("NODES", "a:3 b:1", "SLURM_GPUS_ON_NODE", "3", "WORKERS", "4"));
        assertThat(run(0, ("kernels " + target + " --budget 1m").split(" "))).isEmpty();
        String worker = "worker --join 192.0.2.1:21234 --tls KEYS --device " + device;
        assertThat(calls())
                .filteredOn(call -> call.startsWith("on "))
                .containsExactlyInAnyOrder("on a: " + worker, "on a: " + worker, "on a: " + worker, "on b: " + worker);
        assertThat(calls()).endsWith("drained", "drained", "drained", "drained", "step ends");
        for (String log : List.of("a-gpu0", "a-gpu1", "a-gpu2", "b-gpu0")) {
            assertThat(job.resolve("hone-71234-" + log + ".log")).hasContent("log of a worker");
        }
    }

    @Test
    void whereSlurmCountsNoGpusTheUserIsAskedTo() throws Exception {
        assertThat(run(0, "--target", "cuda")).contains("--gpus-per-node", "HONE_GPUS");
        assertThat(calls()).filteredOn("drained"::equals).hasSize(2);

        Files.delete(job.resolve("calls"));
        Files.delete(job.resolve("tasks"));
        environment.putAll(Map.of("HONE_GPUS", "2", "WORKERS", "4"));
        assertThat(run(0, "--target", "cuda")).isEmpty();
        assertThat(calls()).filteredOn("drained"::equals).hasSize(4);
    }

    @ParameterizedTest
    @CsvSource({
        "SEEN_AS, 2001:db8::1, [2001:db8::1]",
        "SLURM_JOB_NUM_NODES, 1, 127.0.0.1",
        "HONE_ADDRESS, a-ib, a-ib",
        "HONE_ADDRESS, 2001:db8::2, [2001:db8::2]",
        "HONE_ADDRESS, [2001:db8::2], [2001:db8::2]"
    })
    void bothSidesGetAnAddressThatHoneReads(String variable, String value, String host) throws Exception {
        environment.put(variable, value);
        run(0, "kernels");
        assertThat(calls())
                .contains(
                        "autotune kernels --listen " + host + ":21234 --tls KEYS --no-local-worker",
                        "on b: worker --join " + host + ":21234 --tls KEYS");
    }

    @Test
    void withNoAddressNothingStarts() throws Exception {
        environment.put("SEEN_AS", "");
        assertThat(run(3, "kernels")).contains("Set HONE_ADDRESS");
        assertThat(job.resolve("calls")).doesNotExist();
    }

    @Test
    void aStepThatMissesItsSignalDoesNotHoldTheNodes() throws Exception {
        environment.putAll(Map.of("HONE_ADDRESS", "a", "WORKERS", "0", "STATUS", "2"));
        fake("srun", """
                trap 'touch stopped; exit' TERM
                touch waiting
                for _ in {1..600}; do PATH=${PATH#*:} sleep 0.1; done
                """);
        fake("sleep", "until [[ -e waiting ]]; do PATH=${PATH#*:} sleep 0.1; done; echo \"sleep $*\" >> calls");
        run(2, "--no-such-option");
        assertThat(calls()).filteredOn("sleep 1"::equals).hasSize(60);
        while (!Files.exists(job.resolve("stopped"))) {
            Thread.sleep(20);
        }
    }

    private void fake(String name, String body) throws IOException {
        Path file = Files.writeString(bin.resolve(name), "#!/usr/bin/env bash\n" + body);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    private List<String> calls() throws IOException {
        return Files.readAllLines(job.resolve("calls"));
    }

    /** Returns what the job printed. */
    private String run(int exitCode, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of("bash", SCRIPT.toString()));
        command.addAll(List.of(arguments));
        Path output = bin.resolve("output");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(job.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        assertThat(builder.start().waitFor())
                .as(() -> contentOf(output.toFile()))
                .isEqualTo(exitCode);
        assertThat(job).isDirectoryNotContaining("glob:**/hone-keys-*");
        return Files.readString(output);
    }
}
