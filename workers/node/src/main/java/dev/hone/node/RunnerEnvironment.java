package dev.hone.node;

import dev.hone.node.toolchain.Cpus;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The environment variables of a runner. */
final class RunnerEnvironment {
    /** Standard output carries the replies, so nothing may make the JVM write there. */
    private static final Set<String> JVM_OPTIONS = Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    /** With these a launch or a copy waits for the device, so the host's gaps would be in every time. */
    private static final Set<String> BLOCKING_LAUNCHES =
            Set.of("CUDA_LAUNCH_BLOCKING", "HIP_LAUNCH_BLOCKING", "AMD_SERIALIZE_KERNEL", "AMD_SERIALIZE_COPY");

    private RunnerEnvironment() {}

    /**
     * Changes the user's variables into the runner's.
     *
     * @param processors how many the JVM counts, which follows a CPU quota
     */
    static void adjust(Map<String, String> environment, Path workspace, boolean forGpu, int processors) {
        environment.keySet().removeAll(JVM_OPTIONS);
        environment.keySet().removeAll(BLOCKING_LAUNCHES);
        // Thousands of candidates would push the user's own kernels out of the cache in ~/.nv, which is often on NFS.
        environment.put("CUDA_CACHE_PATH", workspace.resolve("cuda-cache").toString());
        // Kernels get the threads that they were compiled for, whatever the user has set for other programs.
        environment.keySet().removeIf(name -> name.matches("(G?OMP|KMP)_.*"));
        environment.put("OMP_NUM_THREADS", "1024");
        // The pool's threads then keep their cores between samples, and sleep after 10 ms without work.
        environment.put("OMP_WAIT_POLICY", "active");
        // Left free, a thread that has slept can wake on the core of the one that waits for it, and cost milliseconds.
        // But a GPU driver's threads would inherit a binding, and share one core with the runner, which spins as it
        // waits.
        // And under a quota, every container on the host would bind to the same first cores.
        environment.put("OMP_PLACES", "cores");
        environment.put("OMP_PROC_BIND", forGpu || processors < usableProcessors() ? "false" : "close");
    }

    /** The affinity can also name processors that are offline, or that a virtual machine may be given later. */
    static long usableProcessors() {
        List<Integer> online = Cpus.listed("online");
        return Cpus.allowed().stream()
                .filter(processor -> online.isEmpty() || online.contains(processor))
                .count();
    }
}
