package dev.hone.node;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.Toolchain;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** This host, for one run. Closing it leaves no runner and no file. */
public final class HostDevice implements WorkerDevice {
    private static final String ANY = "cpu";

    private final Map<String, String> environment;
    private final String device;
    private final String name;
    private @Nullable Machine machine;
    private boolean closed;

    /** A device other than {@code cpu} is the only one offered. The toolchain is looked for anew, as it may be upgraded. */
    public HostDevice(Map<String, String> environment, String device, String name) {
        this.environment = environment;
        this.device = device;
        this.name = name;
    }

    @Override
    public Host open(String target) {
        boolean narrows = device.equals(ANY) || target.startsWith(device + ":");
        if (!narrows && !target.equals(ANY) && !(device + ":").startsWith(target + ":")) {
            throw HoneException.environment(
                    "its --device is %s, and the run's --target is %s".formatted(device, target));
        }
        Toolchain toolchain = Toolchain.find(environment);
        Device offered = Devices.find(toolchain, narrows ? target : device);
        synchronized (this) {
            if (closed || machine != null) {
                throw HoneException.environment("it was asked to join a run that it has left, or has already joined");
            }
            machine = new Machine(toolchain, offered, name);
        }
        return new Host(
                offered,
                Devices.fingerprint(toolchain, offered),
                Cpus.memoryBytes(),
                Runtime.getRuntime().availableProcessors());
    }

    @Override
    public void perform(Job job, Consumer<Report> reports) {
        machine().perform(job, reports);
    }

    private synchronized Machine machine() {
        return requireNonNull(machine);
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (machine != null) {
            machine.close();
        }
    }
}
