package dev.hone.model;

import static dev.hone.model.Gpu.Feature.ASYNC_COPY;
import static dev.hone.model.Gpu.Feature.FP8_FNUZ;
import static dev.hone.model.Gpu.Feature.STORE_MATRIX;
import static dev.hone.model.Gpu.Feature.WARPGROUPS;
import static dev.hone.model.Gpu.MatrixShape.M16N16K16;
import static dev.hone.model.Gpu.MatrixShape.M16N8K16;
import static dev.hone.model.Gpu.Vendor.CUDA;
import static dev.hone.model.Gpu.Vendor.HIP;
import static dev.hone.model.MatrixArithmetic.FLUSHING;
import static dev.hone.model.MatrixArithmetic.NEAREST;

import dev.hone.model.MatrixArithmetic.Truncating;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The GPU architectures that Hone compiles for, with each vendor's oldest first. Other code asks for a property, and never
 * for an architecture by name, so a new one needs only a row here.
 */
@SuppressWarnings("ImmutableEnumChecker") // Its sets and records are immutable.
public enum Gpu {
    // Vendor, processor, code version, warp, KiB of shared memory, multiprocessors, matrix cores, features.
    SM_80(CUDA, "sm_80", 70, 32, 163, 108, M16N8K16, new Truncating(8, 24), ASYNC_COPY),
    SM_86(CUDA, "sm_86", 71, 32, 99, 84, M16N8K16, new Truncating(8, 24), ASYNC_COPY),
    SM_89(CUDA, "sm_89", 78, 32, 99, 142, M16N8K16, new Truncating(8, 24), ASYNC_COPY),
    SM_90(CUDA, "sm_90", 78, 32, 227, 132, M16N8K16, new Truncating(16, 25), ASYNC_COPY, STORE_MATRIX, WARPGROUPS),
    SM_100(CUDA, "sm_90", 78, 32, 227, 148, M16N8K16, new Truncating(16, 25), ASYNC_COPY, STORE_MATRIX),
    SM_120(CUDA, "sm_90", 78, 32, 99, 188, M16N8K16, new Truncating(16, 25), ASYNC_COPY, STORE_MATRIX),
    GFX90A(HIP, "gfx90a", 5, 64, 64, 104, M16N16K16, FLUSHING),
    GFX942(HIP, "gfx942", 5, 64, 64, 304, M16N16K16, NEAREST, FP8_FNUZ);

    public static final int MAX_THREADS = 1024;

    /** What every card gives a block. */
    public static final long MIN_SHARED_BYTES = 48 * 1024;

    /** What every buffer's address is a multiple of. */
    public static final int ALIGNMENT = 16;

    /** Named as in {@code --target}. */
    @SuppressWarnings("ImmutableEnumChecker")
    public enum Vendor {
        CUDA(Feature.PRINTF, Feature.WHOLE_WARP_MATRICES, Feature.REGISTER_BANKS),
        HIP(Feature.PACKED_F32);

        /** What all of its architectures have. */
        private final Set<Feature> features;

        Vendor(Feature... features) {
            this.features = Set.of(features);
        }

        /**
         * The names that its driver's library may have, in the order in which they are tried. The one with no version is
         * last, since it may be a distribution's link to an older release.
         */
        public List<String> libraries() {
            return switch (this) {
                case CUDA -> List.of("libcuda.so.1");
                case HIP -> List.of("libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so");
            };
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The rows, columns and depth of the instruction with which schedules multiply 16-bit floats. */
    public enum MatrixShape {
        M16N8K16,
        M16N16K16
    }

    /** What only some architectures have. */
    public enum Feature {
        ASYNC_COPY,
        STORE_MATRIX,
        /** {@code wgmma}, with the TMA and clusters. Code that uses it runs on no later card. */
        WARPGROUPS,
        /** Conversions to and products of the 8-bit floats that have no negative zero. */
        FP8_FNUZ,
        /** Arithmetic on pairs of f32. */
        PACKED_F32,
        /** Printing that needs no library but the driver. */
        PRINTF,
        /** Matrix instructions that are undefined once one of the warp's threads has ended. */
        WHOLE_WARP_MATRICES,
        /** An instruction waits a cycle if it reads two registers of one bank. */
        REGISTER_BANKS
    }

    private final Vendor vendor;
    private final String processor;
    private final int codeVersion;
    private final int warp;
    private final int sharedKibibytes;
    private final int multiprocessors;
    private final MatrixShape matrixShape;
    private final MatrixArithmetic matrixArithmetic;
    private final Set<Feature> features;

    Gpu(
            Vendor vendor,
            String processor,
            int codeVersion,
            int warp,
            int sharedKibibytes,
            int multiprocessors,
            MatrixShape matrixShape,
            MatrixArithmetic matrixArithmetic,
            Feature... features) {
        this.vendor = vendor;
        this.processor = processor;
        this.codeVersion = codeVersion;
        this.warp = warp;
        this.sharedKibibytes = sharedKibibytes;
        this.multiprocessors = multiprocessors;
        this.matrixShape = matrixShape;
        this.matrixArithmetic = matrixArithmetic;
        this.features = Set.of(features);
    }

    public static Optional<Gpu> named(String model) {
        return Arrays.stream(values())
                .filter(gpu -> gpu.toString().equals(model))
                .findFirst();
    }

    /** For a message, as in "cuda:sm_90, cuda:sm_100 or cuda:sm_120". */
    public static String targets(Predicate<Gpu> which) {
        List<String> targets =
                Arrays.stream(values()).filter(which).map(Gpu::target).toList();
        String others = String.join(", ", targets.subList(0, targets.size() - 1));
        return (others.isEmpty() ? "" : others + " or ") + targets.getLast();
    }

    /** As {@code --target} names it. */
    public String target() {
        return vendor + ":" + this;
    }

    public Vendor vendor() {
        return vendor;
    }

    /** What LLVM compiles for. That is an earlier architecture if Hone uses no instruction that this one added. */
    public String processor() {
        return processor;
    }

    /** The first version of PTX that has that processor, times ten, or the version of AMD's code objects. */
    public int codeVersion() {
        return codeVersion;
    }

    /** The threads of a warp or a wave. */
    public int warp() {
        return warp;
    }

    /** The most that one block may have. A later card that runs the same code may allow less. */
    public long sharedBytes() {
        return sharedKibibytes * 1024L;
    }

    /** Of the architecture's data-centre card. Only defaults rest on it. */
    public int multiprocessors() {
        return multiprocessors;
    }

    public MatrixShape matrixShape() {
        return matrixShape;
    }

    public MatrixArithmetic matrixArithmetic() {
        return matrixArithmetic;
    }

    public boolean has(Feature feature) {
        return features.contains(feature) || vendor.features.contains(feature);
    }

    /** The vendor's name for it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
