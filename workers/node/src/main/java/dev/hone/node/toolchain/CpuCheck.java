package dev.hone.node.toolchain;

import static dev.hone.node.toolchain.Toolchain.resource;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import dev.hone.model.Library;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The code with which a library asks whether a CPU can run it.
 *
 * @param extensions those that LLVM may use for the library's CPU model, by LLVM's names
 * @param llvm defines {@link Library#CPU_CHECK}
 */
public record CpuCheck(List<String> extensions, String llvm) {
    /** On x86 a register of CPUID, from EAX as 0 to EDX as 3. On Arm the leaf is an entry of the auxiliary vector. */
    private record Word(long leaf, int subleaf, int register) {
        /** From a list such as {@code avx=28 f16c=29}. */
        Stream<Requirement> bits(String list) {
            return Splitter.on(' ').withKeyValueSeparator('=').split(list).entrySet().stream()
                    .map(bit -> all(bit.getKey(), 1L << Integer.parseInt(bit.getValue())));
        }

        Requirement all(String extension, long mask) {
            return new Requirement(extension, this, mask, mask);
        }
    }

    private record Requirement(String extension, Word word, long mask, long minimum) {
        String row() {
            return Stream.of(word.leaf(), word.subleaf(), word.register(), mask, minimum)
                    .map(field -> "i64 " + field)
                    .collect(joining(", ", "%need [", "]"));
        }
    }

    /** XCR0: a CPU's registers are of no use unless the operating system saves them. */
    private static final Word SAVED_STATES = new Word(-1, 0, 0);

    /** Each table has what LLVM uses of its own accord, and so leaves out cryptography and system instructions. */
    private static final List<Requirement> X86 = Streams.concat(
                    new Word(1, 0, 2)
                            .bits("sse3=0 ssse3=9 fma=12 sse4.1=19 sse4.2=20 movbe=22 popcnt=23 avx=28 f16c=29"),
                    new Word(7, 0, 1)
                            .bits(
                                    "bmi=3 avx2=5 bmi2=8 avx512f=16 avx512dq=17 avx512ifma=21 avx512cd=28 avx512bw=30 avx512vl=31"),
                    new Word(7, 0, 2)
                            .bits("avx512vbmi=1 avx512vbmi2=6 gfni=8 avx512vnni=11 avx512bitalg=12 avx512vpopcntdq=14"),
                    new Word(7, 0, 3).bits("avx512fp16=23"),
                    new Word(7, 1, 0).bits("avxvnni=4 avx512bf16=5 avxifma=23"),
                    new Word(7, 1, 3).bits("avxvnniint8=4 avxneconvert=5 avxvnniint16=10 avx10.2=19 egpr=21"),
                    new Word(0x8000_0001L, 0, 2).bits("lzcnt=5 sse4a=6 xop=11 fma4=16 tbm=21"),
                    Stream.of(
                            new Requirement("avx10.2", new Word(0x24, 0, 1), 0xFF, 2),
                            SAVED_STATES.all("avx", 0x6),
                            SAVED_STATES.all("avx512f", 0xE0),
                            SAVED_STATES.all("egpr", 1 << 19)))
            .toList();

    /** AT_HWCAP and AT_HWCAP2. */
    private static final List<Requirement> ARM = Stream.concat(
                    new Word(16, 0, 0)
                            .bits(
                                    "lse=8 fullfp16=10 rdm=12 complxnum=14 rcpc=15 sha3=17 dotprod=20 sve=22 fp16fml=23 rcpc-immo=26"),
                    new Word(26, 0, 0).bits("sve2=1 fptoint=8 i8mm=13 bf16=14 cssc=34 sve2p1=36 mops=43"))
            .toList();

    public static CpuCheck of(Toolchain toolchain, String model) throws ToolFailure, IOException {
        boolean x86 = toolchain.triple(model).startsWith("x86");
        List<Requirement> known = x86 ? X86 : ARM;
        List<String> used = InstructionSets.used(
                toolchain,
                model,
                known.stream().map(Requirement::extension).distinct().toList());
        List<String> rows = known.stream()
                .filter(need -> used.contains(need.extension()))
                .map(Requirement::row)
                .toList();
        return new CpuCheck(
                used,
                resource("cpu-check.ll")
                                .replace("CPU_CHECK", Library.CPU_CHECK)
                                .replace("COUNT", Integer.toString(rows.size()))
                                .replace("NEEDS", String.join(", ", rows))
                        + resource(x86 ? "cpu-check-x86_64.ll" : "cpu-check-aarch64.ll"));
    }
}
