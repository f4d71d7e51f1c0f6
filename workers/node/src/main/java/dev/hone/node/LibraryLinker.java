package dev.hone.node;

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

/**
 * Links one export in an empty directory, and runs none of it. Only its public functions are visible, and they are
 * compiled for the baseline CPU. The shared library is linked from the static one, so a check of it holds for both.
 */
public record LibraryLinker(Compiler compiler, Path directory) {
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
                    objects.add(kernels(library, cpu));
                    if (library.usesThreads()) {
                        objects.add(ThreadPool.object(compiler.toolchain(), directory));
                    }
                }
            }
            return finish(archiver().archive(objects, library.name()), library.name(), extensions);
        } catch (ToolFailure failure) {
            throw HoneException.environment("the library did not link: " + failure.getMessage());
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

    private Path kernels(Library library, CpuDevice device) throws ToolFailure {
        Map<String, CpuCode> variants = new LinkedHashMap<>();
        library.variants()
                .forEach(variant -> variants.put(
                        variant.symbol(), (CpuCode) variant.candidate().code()));
        Path object = directory.resolve("kernels.o");
        compiler.object(CpuCode.module(variants), device.model(), object);
        return object;
    }

    /** Each ends with a NUL, which a driver needs after PTX. */
    private Path images(Library library, Gpu gpu) throws ToolFailure {
        GpuCompiler images = new GpuCompiler(compiler.toolchain(), gpu);
        HexFormat escapes = HexFormat.of().withPrefix("\\");
        StringBuilder llvm = new StringBuilder();
        for (Library.Variant variant : library.variants()) {
            byte[] image = images.image(variant.candidate().code(), directory);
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
