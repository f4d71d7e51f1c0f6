package dev.hone.cli;

import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.hone.node.HostDevice;
import dev.hone.node.Machine;
import dev.hone.node.WorkerDevice;
import dev.hone.node.cluster.Addresses;
import dev.hone.node.cluster.Daemon;
import dev.hone.node.cluster.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "worker",
        description = "Serve the runs of a coordinator, one after another. SIGTERM lets the current trial finish.")
final class WorkerCommand implements Callable<Integer> {
    @Option(names = "--join", required = true, paramLabel = "HOST:PORT", description = "The coordinator's --listen.")
    String join = "";

    @Option(
            names = "--bind",
            paramLabel = "HOST[:PORT]",
            description =
                    "Where the other hosts reach this one. Default: the local address on the route to the coordinator, and any free port.")
    @Nullable
    String bind;

    @Option(
            names = "--tls",
            paramLabel = "DIR",
            description = "Keys from `hone certs`. Default, on loopback only: keys that Hone makes for this user.")
    @Nullable
    Path tls;

    @Option(
            names = "--device",
            paramLabel = "TARGET",
            description =
                    "Offer only this device, such as cpu:znver3 or cuda. Default: cpu, as the model that each run's --target names.")
    String device = "cpu";

    @ParentCommand
    Main main;

    @Override
    public Integer call() throws IOException {
        HostAndPort coordinator = Addresses.parse("--join", join, true);
        String name = Machine.processName();
        Supplier<WorkerDevice> workerDevices = () -> new HostDevice(main.environment, device, name);
        Daemon daemon = new Daemon(
                coordinator,
                Optional.ofNullable(bind).map(text -> Addresses.own("--bind", Addresses.parse("--bind", text, false))),
                Optional.ofNullable(tls).map(Tls::load),
                name,
                workerDevices,
                this::log);
        CountDownLatch stopped = new CountDownLatch(1);
        Thread hook = new Thread(() -> {
            daemon.drain();
            Uninterruptibles.awaitUninterruptibly(stopped);
            // Otherwise the exit code would be the signal's, which a service manager takes for a failure.
            Runtime.getRuntime().halt(0);
        });
        try (WorkerDevice workerDevice = workerDevices.get()) {
            log("worker %s started with %s"
                    .formatted(name, workerDevice.open("cpu").device().name()));
        }
        Runtime.getRuntime().addShutdownHook(hook);
        try {
            daemon.run();
        } catch (RuntimeException | Error error) {
            Runtime.getRuntime().removeShutdownHook(hook);
            throw error;
        } finally {
            stopped.countDown();
        }
        return 0;
    }

    private void log(String line) {
        main.err.println(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + line);
    }
}
