package dev.hone.node.toolchain;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CpusTest {
    @Test
    void oneProcessorUnderTwoKernelsIsOneDevice() {
        assertThat(Cpus.extensions("fpu sse2 ibpb avx512_bf16 fma hypervisor ssse3"))
                .isEqualTo(Cpus.extensions("ssse3 sse2 fma avx512_bf16 md_clear flush_l1d"))
                .containsExactly("avx512_bf16", "fma", "sse2", "ssse3");
    }

    @Test
    void readsListsOfProcessors() {
        assertThat(Cpus.parse("\t0-2,8,10-11\n")).containsExactly(0, 1, 2, 8, 10, 11);
    }

    @ParameterizedTest
    @CsvSource({"0-16, 0xd80, 32", "'1,16', 0xd81, 48", "16-19, 0xd82, 64", "'', 0xd80, 32", "7, 0xd80,"})
    void describesTheFirstCpuThatTheProcessMayUse(String allowed, String part, Long kibibytes, @TempDir Path root)
            throws IOException {
        write(root.resolve("proc/self/status"), "Cpus_allowed:\tff\nCpus_allowed_list:\t" + allowed + "\n");
        write(root.resolve("proc/cpuinfo"), """
                processor\t: 0
                CPU part\t: 0xd80

                processor\t: 1
                CPU part\t: 0xd81

                processor\t: 16
                CPU part\t: 0xd82
                """);
        writeCache(root, 0, "32K");
        writeCache(root, 1, "48K");
        writeCache(root, 16, "64K");
        assertThat(Cpus.cpuInfo(root, "CPU part")).contains(part);
        assertThat(Cpus.cacheBytes(root, 1).map(bytes -> bytes >> 10).orElse(null))
                .isEqualTo(kibibytes);
    }

    private static void writeCache(Path root, int cpu, String size) throws IOException {
        Path cache = root.resolve("sys/devices/system/cpu/cpu" + cpu + "/cache/index0");
        write(cache.resolve("level"), "1\n");
        write(cache.resolve("type"), "Data\n");
        write(cache.resolve("size"), size + "\n");
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }
}
