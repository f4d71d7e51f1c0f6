package dev.hone.model;

/**
 * The functions of a GPU's driver that the runner or an exported library calls, under each vendor's symbol. All return
 * a status. A parameter is {@code i} for an int,
 * {@code l} for a size, a handle or a device address, and {@code p} for a pointer to host memory. An unsigned char is
 * passed as an int, since a callee may count on its being zero-extended, and Java would extend a byte's sign.
 */
public enum DriverFunction {
    INITIALIZE("cuInit", "hipInit", "i"),
    VERSION("cuDriverGetVersion", "hipRuntimeGetVersion", "p"),
    COUNT("cuDeviceGetCount", "hipGetDeviceCount", "p"),
    DEVICE("cuDeviceGet", "hipDeviceGet", "pi"),
    NAME("cuDeviceGetName", "hipDeviceGetName", "pii"),
    BUS("cuDeviceGetPCIBusId", "hipDeviceGetPCIBusId", "pii"),
    UUID("cuDeviceGetUuid_v2", "hipDeviceGetUuid", "pi"),
    ATTRIBUTE("cuDeviceGetAttribute", "hipDeviceGetAttribute", "pii"),
    PROPERTIES("", "hipGetDevicePropertiesR0600", "pi"),
    RETAIN_PRIMARY("cuDevicePrimaryCtxRetain", "", "pi"),
    RELEASE_PRIMARY("cuDevicePrimaryCtxRelease_v2", "", "i"),
    CURRENT_CONTEXT("cuCtxGetCurrent", "", "p"),
    CONTEXT_ID("cuCtxGetId", "", "lp"),
    PUSH_CONTEXT("cuCtxPushCurrent_v2", "", "l"),
    POP_CONTEXT("cuCtxPopCurrent_v2", "", "p"),
    SET_CONTEXT("cuCtxSetCurrent", "", "l"),
    CURRENT_DEVICE("", "hipGetDevice", "p"),
    SET_DEVICE("", "hipSetDevice", "i"),
    SYNCHRONIZE("cuCtxSynchronize", "hipDeviceSynchronize", ""),
    SYNCHRONIZE_STREAM("cuStreamSynchronize", "hipStreamSynchronize", "l"),
    COMPILE_MODULE("cuModuleLoadDataEx", "", "ppipp"),
    LOAD_MODULE("cuModuleLoadData", "hipModuleLoadData", "pp"),
    UNLOAD_MODULE("cuModuleUnload", "hipModuleUnload", "l"),
    FIND_FUNCTION("cuModuleGetFunction", "hipModuleGetFunction", "plp"),
    FUNCTION_ATTRIBUTE("cuFuncGetAttribute", "hipFuncGetAttribute", "pil"),
    SET_FUNCTION_ATTRIBUTE("cuFuncSetAttribute", "", "lii"),
    LAUNCH("cuLaunchKernel", "hipModuleLaunchKernel", "liiiiiiilpp"),
    ENCODE_TENSOR_MAP("cuTensorMapEncodeTiled", "", "piilppppiiii"),
    CALL_HOST("cuLaunchHostFunc", "hipLaunchHostFunc", "lpl"),
    MEMORY("cuMemGetInfo_v2", "hipMemGetInfo", "pp"),
    ALLOCATE("cuMemAlloc_v2", "hipMalloc", "pl"),
    FREE("cuMemFree_v2", "hipFree", "l"),
    ALLOCATE_POOLED("cuMemAllocAsync", "hipMallocAsync", "pll"),
    FREE_POOLED("cuMemFreeAsync", "hipFreeAsync", "ll"),
    POINTER_ATTRIBUTE("cuPointerGetAttribute", "", "pil"),
    UPLOAD("cuMemcpyHtoD_v2", "hipMemcpyHtoD", "lpl"),
    DOWNLOAD("cuMemcpyDtoH_v2", "hipMemcpyDtoH", "pll"),
    DOWNLOAD_ASYNC("cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync", "plll"),
    COPY("cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync", "llll"),
    FILL("cuMemsetD8Async", "hipMemsetD8Async", "lill"),
    CREATE_STREAM("cuStreamCreate", "hipStreamCreateWithFlags", "pi"),
    CREATE_EVENT("cuEventCreate", "hipEventCreateWithFlags", "pi"),
    RECORD_EVENT("cuEventRecord", "hipEventRecord", "ll"),
    ELAPSED("cuEventElapsedTime", "hipEventElapsedTime", "pll");

    private final String cuda;
    private final String hip;
    private final String parameters;

    DriverFunction(String cuda, String hip, String parameters) {
        this.cuda = cuda;
        this.hip = hip;
        this.parameters = parameters;
    }

    /** Empty if the vendor has no such function. */
    public String symbol(Gpu.Vendor vendor) {
        return switch (vendor) {
            case CUDA -> cuda;
            case HIP -> hip;
        };
    }

    public boolean existsFor(Gpu.Vendor vendor) {
        return !symbol(vendor).isEmpty();
    }

    /** The result's letter and then those of the parameters, as in {@code i(pl)}. */
    public String signature() {
        return "i(" + parameters + ")";
    }
}
