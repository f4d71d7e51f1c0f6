package dev.hone.node;

import static java.util.Objects.requireNonNull;

import dev.hone.model.CpuCode;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Report;
import dev.hone.node.toolchain.Archiver;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.CpuCheck;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ThreadPool;
import dev.hone.node.toolchain.ToolFailure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/**
 * Links one export in an empty directory, and runs none of it. Only its public functions are visible, and they are
 * compiled for the baseline CPU. The shared library is linked from the static one, so a check of it holds for both.
 */
public record LibraryLinker(Compiler compiler, Path directory) {
    /** Variants share a module up to about this much MLIR. The split does not follow the cores, so that every machine links the same bytes. */
    private static final long MODULE_CHARACTERS = 250_000;

    /** A step of the tools that may run beside others. */
    private interface Step {
        void run() throws ToolFailure;
    }

    public Report.Linked link(Library library, Device device) {
        try {
            List<Path> objects = new ArrayList<>(List.of(directory.resolve("dispatcher.o")));
            compiler.object(library.dispatcher(), Compiler.BASELINE, objects.getFirst());
            List<String> extensions = List.of();
            switch (device) {
                case GpuDevice gpu -> objects.add(images(library, gpu.architecture()));
                case CpuDevice cpu -> {
                    CpuCheck check = CpuCheck.of(compiler.toolchain(), cpu.model());
                    extensions = check.extensions();
                    objects.add(archiver().object(check.llvm(), "check.o"));
                    objects.addAll(kernels(library, cpu));
                    if (library.usesThreads()) {
                        objects.add(ThreadPool.object(compiler.toolchain(), directory));
                    }
                }
            }
            return finish(archiver().archive(objects, library.name()), library.name(), extensions);
        } catch (ToolFailure failure) {
            throw notLinked(failure);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Compiles nothing. The symbols map each public function's old name to its new one. */
    public Report.Linked rename(Report.Linked original, Map<String, String> symbols, LibraryName name) {
        try {
            return finish(archiver().renamed(original.archive(), symbols, name), name, original.extensions());
        } catch (ToolFailure failure) {
            throw HoneException.environment(
                    "cannot rename the library, which takes a machine of its architecture: " + failure.getMessage());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    Path shared(LibraryName name) {
        return directory.resolve(name.shared());
    }

    private List<Path> kernels(Library library, CpuDevice device) {
        Map<Path, Map<String, CpuCode>> modules = new LinkedHashMap<>();
        long characters = 0;
        for (Library.Variant variant : Library.withDistinctCode(library.variants())) {
            CpuCode code = (CpuCode) variant.candidate().code();
            modules.computeIfAbsent(
                            directory.resolve("kernels" + characters / MODULE_CHARACTERS + ".o"),
                            _ -> new LinkedHashMap<>())
                    .put(variant.symbol(), code);
            characters += code.size();
        }
        runAll(modules.entrySet().stream()
                .map(module ->
                        () -> compiler.object(CpuCode.module(module.getValue()), device.model(), module.getKey())));
        return List.copyOf(modules.keySet());
    }

    private static void runAll(Stream<Step> steps) {
        BatchCompiler.runAll(steps.map(step -> Executors.callable(() -> {
                    try {
                        step.run();
                    } catch (ToolFailure failure) {
                        throw notLinked(failure);
                    }
                }))
                .toList());
    }

    private static HoneException notLinked(ToolFailure failure) {
        return HoneException.environment("the library did not link: " + failure.getMessage());
    }

    /** Each ends with a NUL, which a driver needs after PTX. */
    private Path images(Library library, Gpu gpu) throws ToolFailure {
        GpuCompiler images = new GpuCompiler(compiler.toolchain(), gpu);
        HexFormat escapes = HexFormat.of().withPrefix("\\");
        Map<String, byte[]> compiled = new ConcurrentHashMap<>();
        runAll(Library.withDistinctCode(library.variants()).stream()
                .map(variant -> () -> compiled.put(
                        variant.symbol(), images.image(variant.candidate().code(), directory))));
        StringBuilder llvm = new StringBuilder();
        for (Library.Variant variant : Library.withDistinctCode(library.variants())) {
            byte[] image = requireNonNull(compiled.get(variant.symbol()));
            llvm.append("@%s_image = constant [%d x i8] c\"%s\\00\", align 64\n"
                    .formatted(variant.symbol(), image.length + 1, escapes.formatHex(image)));
        }
        return archiver().object(llvm.toString(), "images.o");
    }

    private Report.Linked finish(Path archive, LibraryName name, List<String> extensions)
            throws ToolFailure, IOException {
        // The loader must keep the library, and libgomp with it, for as long as the pool's threads live.
        compiler.link(List.of(archive), shared(name), "--whole-archive", "-soname", name.shared(), "-z", "nodelete");
        return new Report.Linked(Files.readAllBytes(shared(name)), Files.readAllBytes(archive), extensions);
    }

    private Archiver archiver() {
        return new Archiver(compiler.toolchain(), directory);
    }
}
