package dev.hone.node.toolchain;

import static dev.hone.node.toolchain.Toolchain.resource;

import dev.hone.model.CpuCode;
import java.io.IOException;
import java.nio.file.Path;

/** The native code that defines {@link CpuCode#PARALLEL_FOR}. */
public final class ThreadPool {
    private ThreadPool() {}

    /** Compiles it for the baseline CPU, into a file of the directory. */
    public static Path object(Toolchain toolchain, Path directory) throws ToolFailure, IOException {
        return new Archiver(toolchain, directory).object(llvm(toolchain.triple()), "thread-pool.o");
    }

    static String llvm(String triple) throws IOException {
        boolean x86 = triple.startsWith("x86");
        return (resource("thread-pool.ll")
                        + resource("host-team.ll")
                        + resource(x86 ? "float-modes-x86_64.ll" : "float-modes-aarch64.ll"))
                .replace("FUTEX_NUMBER", x86 ? "202" : "98")
                .replace("PAUSE", x86 ? "pause" : "isb");
    }
}
