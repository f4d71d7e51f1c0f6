package dev.hone.node.toolchain;

import static dev.hone.node.toolchain.Toolchain.with;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Turns a module of kernels into what a GPU's driver loads. It needs no GPU, and none of the vendors' software. */
public record GpuCompiler(Toolchain toolchain, Gpu gpu) {
    /**
     * The first pass only folds constants. Merging blocks would give an intrinsic a computed immediate, or join the lanes of
     * two arms in one call. The result is text, since mlir-translate loads no dialect for an attribute in bytecode, and
     * would not mark a kernel that has none of the vendor's operations.
     */
    private static final List<String> LOWER = List.of(
            "mlir-opt",
            "--mlir-disable-threading",
            "--canonicalize=enable-patterns=none region-simplify=disabled top-down=false",
            "--convert-scf-to-cf",
            "--convert-to-llvm",
            "--reconcile-unrealized-casts");

    private static final List<String> TRANSLATE = List.of("mlir-translate", "--mlir-to-llvmir");
    private static final List<String> LINK = List.of("ld.lld", "-shared", "-z", "defs");

    /** The first version of PTX, times ten, with a target for one architecture alone. CUDA 12.0 has it. */
    private static final int FIRST_EXACT_PTX = 80;

    /** Everything about the toolchain that can change an image. */
    public String fingerprint() {
        return "LLVM " + toolchain.version() + " " + List.of(LOWER, optimize(false), generate(false));
    }

    /** PTX text with no final NUL, or a linked code object. The directory is left as it was found. */
    public byte[] image(Code code, Path scratchDirectory) throws ToolFailure {
        return switch (gpu.vendor()) {
            case CUDA -> assembly(code).getBytes(StandardCharsets.UTF_8);
            case HIP -> codeObject(code, scratchDirectory);
        };
    }

    private byte[] codeObject(Code code, Path scratchDirectory) throws ToolFailure {
        try {
            Path directory = Files.createTempDirectory(scratchDirectory, "image");
            Path object = directory.resolve("kernels.o");
            Path linked = directory.resolve("kernels.hsaco");
            try {
                compile(code, with(generate(false), "--filetype=obj", "-o", object.toString()));
                toolchain.run("", List.of(with(LINK, "-o", linked.toString(), object.toString())));
                return Files.readAllBytes(linked);
            } finally {
                MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        } catch (IOException error) {
            throw HoneException.environment("cannot build a code object in " + scratchDirectory + ": " + error);
        }
    }

    public String llvm(Code code) throws ToolFailure {
        return toolchain.run(code.mlir(), List.of(LOWER, TRANSLATE, with(optimize(isExact(code)), "-S")));
    }

    /** PTX, or AMD's assembly language. */
    public String assembly(Code code) throws ToolFailure {
        return compile(code, generate(isExact(code)));
    }

    private String compile(Code code, List<String> generate) throws ToolFailure {
        return toolchain.run(code.mlir(), List.of(LOWER, TRANSLATE, with(optimize(isExact(code)), "-f"), generate));
    }

    /**
     * Forming vectors moves a thread's loads down to their uses, past the stores between. Only a GPU that computes
     * on pairs of f32 has something to gain by it.
     */
    private List<String> optimize(boolean exact) {
        return with(List.of("opt", "-O3", "--vectorize-slp=" + gpu.has(Gpu.Feature.PACKED_F32)), target(exact));
    }

    private List<String> generate(boolean exact) {
        return with(List.of("llc", "-O3"), target(exact));
    }

    private static boolean isExact(Code code) {
        return code instanceof GpuCode own && own.exact();
    }

    /** In PTX, addresses of shared and local memory take 32 bits. A target that no later card runs ends in an a. */
    private String[] target(boolean exact) {
        List<String> options = switch (gpu.vendor()) {
            case CUDA ->
                List.of(
                        "-mtriple=nvptx64-nvidia-cuda",
                        "-mattr=+ptx" + Math.max(gpu.codeVersion(), exact ? FIRST_EXACT_PTX : 0),
                        "--nvptx-short-ptr",
                        "-target-abi=shortptr");
            case HIP -> List.of("-mtriple=amdgcn-amd-amdhsa", "--amdhsa-code-object-version=" + gpu.codeVersion());
        };
        return with(options, "-mcpu=" + gpu.processor() + (exact ? "a" : "")).toArray(String[]::new);
    }
}
