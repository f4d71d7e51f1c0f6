package dev.hone.node.toolchain;

import com.google.common.base.Splitter;
import com.sun.management.OperatingSystemMXBean;
import dev.hone.model.CpuDevice;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Describes CPUs as compilation targets. */
public final class Cpus {
    /** Which registers LLVM picks for this shows how wide the target's vectors are. */
    private static final String PROBE = """
            define <16 x float> @probe(<16 x float> %x) {
              %sum = fadd <16 x float> %x, %x
              ret <16 x float> %sum
            }
            """;

    private static final Pattern EXTENSION = Pattern.compile(
            "(sse|avx|amx|apx|bmi|fma).*|ssse3|pni|f16c|xop|tbm|gfni|popcnt|abm|adx|movbe|v?aes|v?pclmulqdq|sha_ni");

    private static final Pattern ALLOWED = Pattern.compile("(?m)^Cpus_allowed_list:(.*)");
    private static final Path ROOT = Path.of("/");

    private Cpus() {}

    /** Refuses what is not written as a target. It takes a toolchain to know the model. */
    public static void requireTarget(String target) {
        if (!target.matches("cpu(:[a-z0-9][a-z0-9_.+-]*)?")) {
            throw HoneException.usage(
                    "'%s' is not a target; use cpu, cpu:MODEL such as cpu:znver3, cuda, cuda:sm_90, hip or hip:gfx942"
                            .formatted(target));
        }
    }

    /** The device for {@code cpu} or {@code cpu:MODEL}. Cache sizes are always this machine's. */
    public static CpuDevice forTarget(Toolchain toolchain, String target) {
        requireTarget(target);
        String model = target.equals("cpu") ? CpuDevice.NATIVE : target.substring("cpu:".length());
        String triple;
        String assembly;
        List<String> extensions = new ArrayList<>(ownExtensions());
        try {
            triple = toolchain.triple(model);
            assembly = toolchain.run(PROBE, "llc", "-mtriple=" + triple, "-mcpu=" + model);
            if (!triple.equals(toolchain.triple())) {
                extensions.clear();
            } else if (triple.startsWith("x86") && !model.equals(CpuDevice.NATIVE)) {
                extensions.removeAll(InstructionSets.unused(toolchain, model));
            }
        } catch (ToolFailure _) {
            throw HoneException.usage(
                    "LLVM knows no CPU named '%s'; `%s -mcpu=help` lists them".formatted(model, toolchain.path("llc")));
        }
        int bits = assembly.contains("zmm") ? 512 : assembly.contains("ymm") ? 256 : 128;
        return new CpuDevice(
                "cpu-" + (model.equals(CpuDevice.NATIVE) ? toolchain.hostCpu() : model),
                cpuInfo("model name").orElse(toolchain.hostCpu()),
                model,
                List.copyOf(extensions),
                bits,
                bits == 512 || !triple.startsWith("x86") ? 32 : 16,
                cacheBytes(1).orElse(32L << 10),
                cacheBytes(2).orElse(512L << 10));
    }

    static List<String> ownExtensions() {
        return cpuInfo("flags")
                .map(Cpus::extensions)
                .or(() -> cpuInfo("Features").map(Splitter.on(' ').omitEmptyStrings()::splitToList))
                .orElse(List.of());
    }

    /** Linux's other flags tell of its own version and mitigations, and would set equal processors apart. */
    static List<String> extensions(String flags) {
        return Splitter.on(' ')
                .splitToStream(flags)
                .filter(EXTENSION.asMatchPredicate())
                .sorted()
                .toList();
    }

    /** Refuses a model that has instructions which this machine lacks. */
    public static void requireRunnable(Toolchain toolchain, CpuDevice device) {
        if (device.isNative()) {
            return;
        }
        String refusal = "this machine cannot run code for " + device.model();
        try {
            if (!toolchain.triple(device.model()).equals(toolchain.triple())) {
                throw HoneException.environment(
                        refusal + ", which is of another architecture; `hone emit` can print it");
            }
            List<String> lacking =
                    toolchain.triple().startsWith("x86") ? InstructionSets.lacking(toolchain, device) : List.of();
            if (!lacking.isEmpty()) {
                throw HoneException.environment("%s, which uses %s".formatted(refusal, String.join(", ", lacking)));
            }
        } catch (ToolFailure failure) {
            throw HoneException.environment(refusal + ": " + failure.getMessage());
        }
    }

    /** The memory that this process and its children may use, which in a container is its limit. */
    public static long memoryBytes() {
        return ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getTotalMemorySize();
    }

    static Optional<String> cpuInfo(String key) {
        return cpuInfo(ROOT, key);
    }

    /** Of the first allowed CPU, or of the first listed where a container numbers them anew. */
    static Optional<String> cpuInfo(Path root, String key) {
        String all = read(root.resolve("proc/cpuinfo"));
        Matcher own = Pattern.compile("(?m)^processor\\s*: " + firstAllowed(root) + "$")
                .matcher(all);
        Matcher line = Pattern.compile("(?m)^" + key + "\\s*: (.*)$").matcher(all);
        return line.find(own.find() ? own.start() : 0)
                ? Optional.of(line.group(1).strip())
                : Optional.empty();
    }

    static Optional<Long> cacheBytes(int level) {
        return cacheBytes(ROOT, level);
    }

    /** Of the first allowed CPU. */
    static Optional<Long> cacheBytes(Path root, int level) {
        Path caches = root.resolve("sys/devices/system/cpu/cpu" + firstAllowed(root) + "/cache");
        return IntStream.range(0, 8)
                .mapToObj(index -> caches.resolve("index" + index))
                .filter(cache -> read(cache.resolve("level")).equals(Integer.toString(level)))
                .filter(cache -> !read(cache.resolve("type")).equals("Instruction"))
                .map(cache -> read(cache.resolve("size")))
                .filter(size -> size.matches("[1-9]\\d*K"))
                .map(size -> Long.parseLong(size.replace("K", "")) << 10)
                .findFirst();
    }

    /** A processor may have cores of several kinds, of which an affinity chooses one. */
    private static int firstAllowed(Path root) {
        return allowed(root).stream().findFirst().orElse(0);
    }

    /** The processors of this process's affinity. */
    public static List<Integer> allowed() {
        return allowed(ROOT);
    }

    private static List<Integer> allowed(Path root) {
        Matcher line = ALLOWED.matcher(read(root.resolve("proc/self/status")));
        return parse(line.find() ? line.group(1) : "");
    }

    /** The processors that a file under {@code /sys/devices/system/cpu} lists, or none if it cannot be read. */
    public static List<Integer> listed(String file) {
        return parse(read(Path.of("/sys/devices/system/cpu", file)));
    }

    /** Of a list such as {@code 0-3,8}. */
    static List<Integer> parse(String list) {
        return Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(list)
                .map(range -> Splitter.on('-').splitToList(range))
                .flatMap(ends -> IntStream.rangeClosed(
                                Integer.parseInt(ends.getFirst()), Integer.parseInt(ends.getLast()))
                        .boxed())
                .toList();
    }

    /** Empty where the kernel does not tell, as in some virtual machines. */
    private static String read(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException _) {
            return "";
        }
    }
}
