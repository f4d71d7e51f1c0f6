package dev.hone.codegen.export;

import dev.hone.model.Gpu;

/** The functions of a driver that a library calls. Where both vendors have one, its parameters are the same. */
enum DriverFunction {
    INITIALIZE("cuInit", "hipInit"),
    CURRENT_DEVICE("", "hipGetDevice"),
    CURRENT_CONTEXT("cuCtxGetCurrent", ""),
    CONTEXT_ID("cuCtxGetId", ""),
    POINTER_ATTRIBUTE("cuPointerGetAttribute", ""),
    DEVICE("cuDeviceGet", ""),
    RETAIN_PRIMARY("cuDevicePrimaryCtxRetain", ""),
    RELEASE_PRIMARY("cuDevicePrimaryCtxRelease_v2", ""),
    PUSH_CONTEXT("cuCtxPushCurrent_v2", ""),
    POP_CONTEXT("cuCtxPopCurrent_v2", ""),
    LOAD_MODULE("cuModuleLoadData", "hipModuleLoadData"),
    UNLOAD_MODULE("cuModuleUnload", "hipModuleUnload"),
    FIND_FUNCTION("cuModuleGetFunction", "hipModuleGetFunction"),
    SET_FUNCTION_ATTRIBUTE("cuFuncSetAttribute", ""),
    LAUNCH("cuLaunchKernel", "hipModuleLaunchKernel"),
    ALLOCATE("cuMemAllocAsync", "hipMallocAsync"),
    FREE("cuMemFreeAsync", "hipFreeAsync"),
    FILL("cuMemsetD8Async", "hipMemsetD8Async"),
    DOWNLOAD("cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync"),
    SYNCHRONIZE("cuStreamSynchronize", "hipStreamSynchronize");

    private final String cuda;
    private final String hip;

    DriverFunction(String cuda, String hip) {
        this.cuda = cuda;
        this.hip = hip;
    }

    /** Empty if the vendor's launcher has no use for it. */
    String symbol(Gpu.Vendor vendor) {
        return switch (vendor) {
            case CUDA -> cuda;
            case HIP -> hip;
        };
    }
}
