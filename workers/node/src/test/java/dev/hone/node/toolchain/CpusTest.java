package dev.hone.node.toolchain;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CpusTest {
    @Test
    void oneProcessorUnderTwoKernelsIsOneDevice() {
        assertThat(Cpus.extensions("fpu sse2 ibpb avx512_bf16 fma hypervisor ssse3"))
                .isEqualTo(Cpus.extensions("ssse3 sse2 fma avx512_bf16 md_clear flush_l1d"))
                .isEqualTo("avx512_bf16 fma sse2 ssse3");
    }
}
