package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.List;
import java.util.function.Predicate;

/** Hands each call to its vendor's instructions, or refuses it for a GPU that has none for it. */
record IntrinsicCalls(Ir ir, Gpu gpu, TermEmitter terms, Memories memories, List<Ssa> maps) {
    private static final Predicate<Gpu> NVIDIA = madeBy(Gpu.Vendor.CUDA);
    private static final Predicate<Gpu> AMD = madeBy(Gpu.Vendor.HIP);

    void emit(Instruction.Call call, ActiveMask mask) {
        CallSite site = new CallSite(call, new GpuOperations(ir), terms, memories);
        switch (call.intrinsic()) {
            case SHUFFLE, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_XOR -> new Shuffles(ir, gpu, terms).emit(call, mask);
            case ACTIVE_LANES -> site.results(List.of(mask.wide()));
            case MMA_16X8X16_F16_F16 ->
                nvidia(site, "mma_16x8x16_f16_f16", NVIDIA).multiplyInHalves();
            case MMA_16X8X8_F16_F32 ->
                nvidia(site, "mma_16x8x8_f16_f32", NVIDIA).multiply(8, Type.F16);
            case MMA_16X8X16_F16_F32 ->
                nvidia(site, "mma_16x8x16_f16_f32", NVIDIA).multiply(16, Type.F16);
            case MMA_16X8X16_BF16_F32 ->
                nvidia(site, "mma_16x8x16_bf16_f32", NVIDIA).multiply(16, Type.BF16);
            case LOAD_MATRIX -> nvidia(site, "ldmatrix", NVIDIA).loadMatrices();
            case STORE_MATRIX ->
                nvidia(site, "stmatrix", having(Gpu.Feature.STORE_MATRIX)).storeMatrices();
            case COPY_ASYNC -> {
                if (gpu.has(Gpu.Feature.ASYNC_COPY)) {
                    new NvidiaCalls(site).startCopy();
                } else {
                    new AmdCalls(site).copy();
                }
            }
            case COMMIT_COPIES -> orderCopies(site, "llvm.nvvm.cp.async.commit.group");
            case AWAIT_COPIES -> orderCopies(site, "llvm.nvvm.cp.async.wait.group");
            case WGMMA_F16 -> hopper(site).multiply("f16");
            case WGMMA_BF16 -> hopper(site).multiply("bf16");
            case AWAIT_WGMMA -> hopper(site).awaitProducts();
            case FENCE_SHARED -> hopper(site).fenceShared();
            case INIT_MBARRIER -> hopper(site).initializeBarrier();
            case EXPECT_BYTES -> hopper(site).expectBytes();
            case ARRIVE -> hopper(site).arrive();
            case AWAIT_PHASE -> hopper(site).awaitPhase();
            case COPY_PANEL -> hopper(site).copyPanel(maps);
            case SYNC_CLUSTER -> hopper(site).synchronizeCluster();
            case MFMA_16X16X16_F16 -> amd(site, "mfma_16x16x16_f16_f32", AMD).multiply("16x16x16f16", Type.F16);
            case MFMA_16X16X16_BF16 -> amd(site, "mfma_16x16x16_bf16_f32", AMD).multiply("16x16x16bf16.1k", Type.I16);
            case MFMA_32X32X8_BF16 -> amd(site, "mfma_32x32x8_bf16_f32", AMD).multiply("32x32x8bf16.1k", Type.I16);
            case MFMA_16X16X32_FP8 ->
                amd(site, "mfma_16x16x32_fp8_fp8", having(Gpu.Feature.FP8_FNUZ)).multiply("16x16x32.fp8.fp8", Type.I64);
            case MAKE_RESOURCE -> amd(site, "make_rsrc", AMD).describeBuffer();
            case BUFFER_LOAD -> amd(site, "raw_buffer_load", AMD).loadFromBuffer();
            case BUFFER_STORE -> amd(site, "raw_buffer_store", AMD).storeToBuffer();
            case BUFFER_LOAD_TO_SHARED ->
                amd(site, "raw_buffer_load_x1_lds", AMD).loadToShared();
            case ATOMIC_ADD -> addAtomically(site);
            case RECIPROCAL -> site.compute(MathStyle.of(gpu).reciprocal());
            case PERMUTE_BYTES -> amd(site, "perm", AMD).site().compute("llvm.amdgcn.perm");
            case READ_FIRST_LANE -> amd(site, "readfirstlane", AMD).site().compute("llvm.amdgcn.readfirstlane");
            case DATA_PARALLEL_MOVE -> amd(site, "get_dpp", AMD).moveBetweenLanes();
            case PACK_FP8 ->
                amd(site, "cvt_pk_fp8_f32", having(Gpu.Feature.FP8_FNUZ)).pack("fp8");
            case PACK_BF8 ->
                amd(site, "cvt_pk_bf8_f32", having(Gpu.Feature.FP8_FNUZ)).pack("bf8");
            case WAIT_COUNT -> amd(site, "s_waitcnt", AMD).awaitCounters();
            case SCHEDULE_BARRIER -> amd(site, "sched_barrier", AMD).site().hint("llvm.amdgcn.sched.barrier", Type.I32);
            case SCHEDULE_GROUP_BARRIER ->
                amd(site, "sched_group_barrier", AMD).site().hint("llvm.amdgcn.sched.group.barrier", Type.I32);
            case SET_PRIORITY -> amd(site, "s_setprio", AMD).site().hint("llvm.amdgcn.s.setprio", Type.I16);
            case SET_VECTOR_SKIP -> amd(site, "v_setvskip", AMD).skipVectors();
        }
    }

    private static Predicate<Gpu> madeBy(Gpu.Vendor vendor) {
        return gpu -> gpu.vendor() == vendor;
    }

    private static Predicate<Gpu> having(Gpu.Feature feature) {
        return gpu -> gpu.has(feature);
    }

    private NvidiaCalls nvidia(CallSite site, String name, Predicate<Gpu> having) {
        require(site, "al.nvvm." + name, having);
        return new NvidiaCalls(site);
    }

    private HopperCalls hopper(CallSite site) {
        require(site, "wgmma", having(Gpu.Feature.WARPGROUPS));
        return new HopperCalls(site);
    }

    private AmdCalls amd(CallSite site, String name, Predicate<Gpu> having) {
        require(site, "al.amdgpu." + name, having);
        return new AmdCalls(site);
    }

    private void require(CallSite site, String name, Predicate<Gpu> having) {
        if (!having.test(gpu)) {
            throw new CompileException(Diagnostic.error(
                    site.call().origin(),
                    "`%s` is not available on %s".formatted(name, gpu),
                    "it needs the target " + Gpu.targets(having)));
        }
    }

    /** Copies that are not asynchronous are complete at once. */
    private void orderCopies(CallSite site, String intrinsic) {
        if (gpu.has(Gpu.Feature.ASYNC_COPY)) {
            site.hint(intrinsic, Type.I32);
        }
    }

    private void addAtomically(CallSite site) {
        GpuOperations operations = site.operations();
        ElementType element = site.call().operands().getFirst().type();
        Ssa held = operations.join(site.operands());
        Ssa value = operations.bitcast(held, held.type().of(Type.actual(element)));
        List<String> scopes = switch (gpu.vendor()) {
            case CUDA -> List.of("block", "device", "");
            case HIP -> List.of("workgroup", "agent", "");
        };
        operations.addAtomically(value, site.address(), scopes.get((int) site.immediate(0)));
    }
}
