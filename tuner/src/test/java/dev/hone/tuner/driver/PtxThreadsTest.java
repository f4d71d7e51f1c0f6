package dev.hone.tuner.driver;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How the double's threads meet and share memory, and what it refuses. Each kernel is one block of two warps. */
class PtxThreadsTest {
    private static final int THREADS = 64;
    private static final int GARBAGE = 0x7FFD7FFD;

    /** The body has its thread's number in %t, and the addresses of its words in %in and %shared. It sets %r0. */
    private static final String KERNEL = """
            .version 7.8
            .target sm_90
            .address_size 64
            .extern .shared .align 16 .b8 memory[];
            .visible .entry kernel(.param .u64 in, .param .u64 out) {
                .reg .pred %p<2>;
                .reg .b32 %t, %base, %shared, %r<12>;
                .reg .b64 %in, %out;
                mov.u32 %t, %tid.x;
                mov.u32 %base, memory;
                mad.lo.u32 %shared, %t, 4, %base;
                ld.param.u64 %in, [in];
                ld.param.u64 %out, [out];
                mad.wide.u32 %in, %t, 4, %in;
                mad.wide.u32 %out, %t, 4, %out;
                BODY
                st.global.u32 [%out], %r0;
            }
            """;

    @Test
    void shufflesKeepToTheirSegments() {
        // The third operand holds 32 less the width, from bit 8.
        expect("shfl.sync.down.b32 %r0, %t, 3, 0x181F, -1;", t -> t % 8 < 5 ? t + 3 : t);
        expect("shfl.sync.up.b32 %r0, %t, 3, 0x1800, -1;", t -> t % 8 >= 3 ? t - 3 : t);
        expect("shfl.sync.bfly.b32 %r0, %t, 17, 31, -1;", t -> t ^ 17);
        expect("shfl.sync.idx.b32 %r0, %t, 21, 0x101F, -1;", t -> t / 16 * 16 + 5);
    }

    @Test
    void lanesMeetAfterALoopWhoseExitIsWrittenFirst() {
        expect("""
                and.b32 %r1, %t, 3; bra LOOP;
                AFTER: activemask.b32 %r0; bra END;
                LOOP: setp.eq.u32 %p0, %r1, 0; @%p0 bra AFTER; sub.u32 %r1, %r1, 1; bra LOOP;
                END:""", _ -> -1);
        expect(
                "and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; mov.u32 %r0, 0; @%p0 bra END; activemask.b32 %r0; END:",
                t -> t % 2 * 0xAAAAAAAA);
    }

    @Test
    void branchesThroughATable() {
        String body = """
                rem.u32 %r1, %t, COUNT; TABLE: .branchtargets B, A, B; brx.idx %r1, TABLE;
                A: mov.u32 %r0, 10; bra END;
                B: mov.u32 %r0, 20;
                END:""";
        expect(body.replace("COUNT", "3"), t -> t % 3 == 1 ? 10 : 20);
        refuse(body.replace("COUNT", "4"), "no such target");
    }

    @Test
    void sharedMemoryNeedsItsBarrier() {
        String exchange = "st.shared.u32 [%shared], %t; BARRIER xor.b32 %r1, %shared, 128; ld.shared.u32 %r0, [%r1];";
        expect(exchange.replace("BARRIER", "bar.sync 0;"), t -> t ^ 32);
        expect(exchange.replace("BARRIER", ""), t -> t < 32 ? GARBAGE : t ^ 32);
    }

    @Test
    void anAsynchronousCopyLandsAtItsWait() {
        String copies = """
                cp.async.ca.shared.global [%shared], [%in], 4; cp.async.commit_group;
                cp.async.ca.shared.global [%shared+256], [%in], 4, 0; cp.async.commit_group;
                """;
        expect(copies + "cp.async.wait_group 2; ld.shared.u32 %r0, [%shared];", _ -> GARBAGE);
        expect(copies + "cp.async.wait_group 1; ld.shared.u32 %r0, [%shared];", t -> 1000 + t);
        expect(copies + "cp.async.wait_group 1; ld.shared.u32 %r0, [%shared+256];", _ -> GARBAGE);
        expect(copies + "cp.async.wait_all; ld.shared.u32 %r0, [%shared+256];", _ -> 0);
    }

    @Test
    void atomicsCountEveryThread() {
        expect(
                "st.shared.u32 [%base], 0; bar.sync 0; red.shared.add.u32 [%base], %t; bar.sync 0; ld.shared.u32 %r0, [%base];",
                _ -> THREADS * (THREADS - 1) / 2);
    }

    @Test
    void ldmatrixDealsOutRowsOrColumns() {
        // Each 16-bit element holds its own index.
        String load = """
                mad.lo.u32 %r1, %t, 0x20002, 0x10000; st.shared.u32 [%shared], %r1; bar.sync 0;
                and.b32 %r1, %t, 15; mad.lo.u32 %r1, %r1, 16, %base;
                ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r2, %r0}, [%r1];
                """;
        expect(load, t -> (64 + t % 32 * 2) * 0x10001 + 0x10000);
        expect(load.replace(".x2", ".x2.trans"), t -> (64 + t % 4 * 16 + t % 32 / 4) * 0x10001 + 0x80000);
    }

    @Test
    void mmaPairsEachOfAsRegistersWithItsRowsAndDepth() {
        // One register of A holds ones. B's first register holds its column's number, and its second twice that.
        for (int register = 0; register < 4; register++) {
            for (int sum = 0; sum < 4; sum++) {
                int weight = register % 2 == sum / 2 ? 8 * (1 + register / 2) : 0;
                int odd = sum % 2;
                expect(
                        """
                        mov.b32 %r1, 0; mov.b32 %r2, 0; mov.b32 %r3, 0; mov.b32 %r4, 0; mov.b32 %rONES, 0x3C003C00;
                        bfe.u32 %r5, %t, 2, 3; cvt.rn.f32.u32 %r5, %r5; cvt.rn.f16x2.f32 %r5, %r5, %r5;
                        add.rn.f16x2 %r6, %r5, %r5; cvt.rn.f32.u32 %r7, %t;
                        mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
                            {%r8, %r9, %r10, %r11}, {%r1, %r2, %r3, %r4}, {%r5, %r6}, {%r7, %r7, %r7, %r7};
                        cvt.rzi.s32.f32 %r0, %rSUM;
                        """.replace("ONES", Integer.toString(1 + register)).replace("SUM", Integer.toString(8 + sum)),
                        t -> t + weight * (t % 4 * 2 + odd));
            }
        }
    }

    @Test
    void faultsAsHardwareWould() {
        refuse("ld.global.u32 %r0, [%in+4];", "CUDA_ERROR_ILLEGAL_ADDRESS", "line 16");
        refuse("ld.global.u32 %r0, [%in+-4];", "CUDA_ERROR_ILLEGAL_ADDRESS", "lane 0");
        refuse("ld.global.v2.u32 {%r0, %r1}, [%in];", "CUDA_ERROR_MISALIGNED_ADDRESS", "lane 1");
        refuse("st.shared.u32 [%shared+260], %t;", "CUDA_ERROR_ILLEGAL_ADDRESS", "shared");
        refuse("cp.async.cg.shared.global [%base], [%in], 16;", "CUDA_ERROR_MISALIGNED_ADDRESS", "lane 1");
        refuse("shfl.sync.idx.b32 %r0, %t, 0, 31, 0xFFFF;", "CUDA_ERROR_ILLEGAL_INSTRUCTION", "lane 16");
        refuse(
                "setp.eq.u32 %p0, %t, 0; @%p0 bar.warp.sync -1; bar.sync 0;",
                "CUDA_ERROR_ILLEGAL_INSTRUCTION", "never come");
        refuse("trap;", "CUDA_ERROR_LAUNCH_FAILED", "trapped");
    }

    @Test
    void refusesToLoadWhatItDoesNotKnow() {
        refuse("dp4a.u32.u32 %r0, %t, %t, %t;", "CUDA_ERROR_INVALID_PTX", "dp4a.u32.u32");
        refuse("add.sat.s32 %r0, %t, %t;", "CUDA_ERROR_INVALID_PTX", "add.sat.s32");
        refuse("add.s32 %r0, %t, %t, %t;", "CUDA_ERROR_INVALID_PTX", "add.s32");
        refuse("mov.b32 %r12, 0;", "CUDA_ERROR_INVALID_PTX", "%r12");
    }

    private static void expect(String body, IntUnaryOperator ofThread) {
        assertThat(Workshop.values(run(body)))
                .as(body)
                .containsExactly(IntStream.range(0, THREADS)
                        .map(ofThread)
                        .asDoubleStream()
                        .toArray());
    }

    private static void refuse(String body, String... parts) {
        assertThatThrownBy(() -> run(body), body).hasMessageContainingAll(parts);
    }

    private static Tensor run(String body) {
        TensorType type = TensorType.of(ElementType.I32, THREADS);
        Signature signature =
                Signature.ofFunction(List.of(new Signature.Parameter("in", type, Role.IN)), List.of(type));
        GpuLaunch launch = new GpuLaunch(
                "kernel", Extent.listOf(List.of(1L, 1L, 1L)), List.of((long) THREADS, 1L, 1L), 512, false);
        List<Tensor> inputs = List.of(Workshop.tensor(type, index -> 1000.0 + (double) index));
        return DriverDouble.run(
                        KERNEL.replace("BODY", body), new GpuCode(Gpu.SM_90, "", 0, List.of(launch)), signature, inputs)
                .outputs()
                .getFirst();
    }
}
