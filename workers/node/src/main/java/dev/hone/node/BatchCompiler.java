package dev.hone.node;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import dev.hone.model.Code;
import dev.hone.model.CpuCode;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.GpuCode;
import dev.hone.model.HoneException;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ThreadPool;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.runner.CompiledKernel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Compiles kernels several to a module, since most of the cost of one is starting the tools. */
public record BatchCompiler(Compiler compiler, Workspace workspace, String hostModel) implements KernelSource {
    /** Less MLIR than this compiles in less time than another set of tools takes to start. */
    private static final long MODULE_CHARACTERS = 40_000;

    /** For code that runs on this machine. Beside a GPU, references are compiled for its own processor. */
    public BatchCompiler(Compiler compiler, Workspace workspace, Device device) {
        this(compiler, workspace, device.isAccelerator() ? CpuDevice.NATIVE : device.model());
    }

    /** Uses every core, given enough code. A kernel that does not compile takes no other with it. */
    @Override
    public Map<Code, Result> compile(List<Code> kernels, Path directory) {
        List<CpuCode> hosted = new ArrayList<>();
        List<GpuCode> launched = new ArrayList<>();
        for (Code code : new LinkedHashSet<>(kernels)) {
            switch (code) {
                case CpuCode cpu -> hosted.add(cpu);
                case GpuCode gpu -> launched.add(gpu);
                case Code.Precompiled _ -> throw new IllegalArgumentException("only its bundle has this code");
            }
        }
        hosted.sort(Comparator.comparingLong(code -> -code.size()));
        launched.sort(Comparator.comparingInt(code -> -code.mlir().length()));
        int cores = Runtime.getRuntime().availableProcessors();
        Map<Code, Result> results = new ConcurrentHashMap<>();
        long length = hosted.stream().mapToLong(CpuCode::size).sum();
        int groups = (int) Math.min(Math.min(cores, hosted.size()), 1 + length / MODULE_CHARACTERS);
        List<Callable<Object>> tasks = new ArrayList<>();
        for (int group = 0; group < groups; group++) {
            List<CpuCode> batch = IntStream.iterate(group, index -> index < hosted.size(), index -> index + groups)
                    .mapToObj(hosted::get)
                    .toList();
            tasks.add(Executors.callable(() -> compileOrSplit(batch, directory, results)));
        }
        launched.forEach(code -> tasks.add(() -> results.put(code, image(code, directory))));
        return Cores.shared(() -> {
            runAll(tasks);
            return results;
        });
    }

    /** Each GPU kernel is a module of its own, so that an export embeds the very bytes that were timed. */
    private Result image(GpuCode code, Path directory) {
        Path file = directory.resolve(workspace.newName() + ".image");
        try {
            Files.write(file, new GpuCompiler(compiler.toolchain(), code.architecture()).image(code, directory));
            return new Built(new CompiledKernel.OnGpu(file.toString(), code.launches(), code.scratchBytes()));
        } catch (ToolFailure failure) {
            return refusal(failure, file.resolveSibling(file.getFileName() + ".o"), file);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    @Override
    public Map<String, String> environment() {
        return compiler.toolchain().environment();
    }

    @Override
    public Path supportLibrary() {
        Path library = workspace.root().resolve("support.so");
        if (!Files.exists(library)) {
            Path object = workspace.root().resolve("support.o");
            try {
                compiler.object(Supervisor.supportCode(System.getProperty("os.arch")), Compiler.BASELINE, object);
                Path pool = ThreadPool.object(compiler.toolchain(), workspace.root());
                compiler.link(List.of(object, pool), library, "-soname", Compiler.SUPPORT);
            } catch (ToolFailure failure) {
                throw HoneException.environment("the toolchain cannot build a library: " + failure.getMessage());
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }
        return library;
    }

    /** An interruption ends the tools too, so that a job that is abandoned does not keep the cores. */
    static void runAll(List<Callable<Object>> tasks) {
        int cores = Runtime.getRuntime().availableProcessors();
        try (ExecutorService threads =
                Executors.newFixedThreadPool(cores, Thread.ofPlatform().daemon().factory())) {
            for (Future<Object> task : threads.invokeAll(tasks)) {
                task.get();
            }
        } catch (ExecutionException error) {
            Throwables.throwIfUnchecked(requireNonNull(error.getCause()));
            throw new IllegalStateException(error);
        } catch (InterruptedException _) {

            Thread.currentThread().interrupt();
            throw HoneException.environment("interrupted");
        }
    }

    private void compileOrSplit(List<CpuCode> batch, Path directory, Map<Code, Result> results) {
        Map<String, CpuCode> named = new LinkedHashMap<>();
        batch.forEach(code -> named.put("candidate" + named.size(), code));
        String name = workspace.newName();
        Path object = directory.resolve(name + ".o");
        Path library = directory.resolve(name + ".so");
        try {
            compiler.object(CpuCode.module(named), hostModel, object);
            compiler.link(List.of(object), library);
            named.forEach((symbol, code) -> results.put(
                    code, new Built(new CompiledKernel.OnHost(library.toString(), symbol, code.scratchBytes()))));
        } catch (ToolFailure failure) {
            if (batch.size() == 1) {
                results.put(batch.getFirst(), refusal(failure, object, library));
            } else {
                Lists.partition(batch, Math.ceilDiv(batch.size(), 2))
                        .forEach(half -> compileOrSplit(half, directory, results));
            }
        }
    }

    /** A host whose tools or disk have failed would otherwise reject every candidate, and quickly. */
    private Refused refusal(ToolFailure cause, Path object, Path library) {
        try {
            compiler.object("llvm.func @probe() { llvm.return }", hostModel, object);
            compiler.link(List.of(object), library);
        } catch (ToolFailure failure) {
            throw HoneException.environment("the toolchain cannot build a library: " + failure.getMessage());
        }
        return new Refused(new Failure(Failure.Kind.COMPILE, requireNonNull(cause.getMessage())));
    }
}
