package dev.hone.runner.driver;

import dev.hone.model.Gpu;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.ValueLayout;

/**
 * The functions that return a status, under each vendor's symbol. A parameter is {@code i} for an int,
 * {@code l} for a size, a handle or a device address, and {@code p} for a pointer to host memory. An unsigned char is
 * passed as an int, since a callee may count on its being zero-extended, and Java would extend a byte's sign.
 */
enum Call {
    INIT("cuInit", "hipInit", "i"),
    VERSION("cuDriverGetVersion", "hipRuntimeGetVersion", "p"),
    COUNT("cuDeviceGetCount", "hipGetDeviceCount", "p"),
    DEVICE("cuDeviceGet", "hipDeviceGet", "pi"),
    NAME("cuDeviceGetName", "hipDeviceGetName", "pii"),
    BUS("cuDeviceGetPCIBusId", "hipDeviceGetPCIBusId", "pii"),
    UUID("cuDeviceGetUuid_v2", "hipDeviceGetUuid", "pi"),
    ATTRIBUTE("cuDeviceGetAttribute", "hipDeviceGetAttribute", "pii"),
    PROPERTIES("", "hipGetDevicePropertiesR0600", "pi"),
    RETAIN_CONTEXT("cuDevicePrimaryCtxRetain", "", "pi"),
    SET_CONTEXT("cuCtxSetCurrent", "", "l"),
    SET_DEVICE("", "hipSetDevice", "i"),
    SYNCHRONIZE("cuCtxSynchronize", "hipDeviceSynchronize", ""),
    COMPILE_MODULE("cuModuleLoadDataEx", "", "ppipp"),
    LOAD_MODULE("", "hipModuleLoadData", "pp"),
    UNLOAD_MODULE("cuModuleUnload", "hipModuleUnload", "l"),
    FUNCTION("cuModuleGetFunction", "hipModuleGetFunction", "plp"),
    FUNCTION_ATTRIBUTE("cuFuncGetAttribute", "hipFuncGetAttribute", "pil"),
    SET_FUNCTION_ATTRIBUTE("cuFuncSetAttribute", "", "lii"),
    LAUNCH("cuLaunchKernel", "hipModuleLaunchKernel", "liiiiiiilpp"),
    CALL_HOST("cuLaunchHostFunc", "hipLaunchHostFunc", "lpl"),
    MEMORY("cuMemGetInfo_v2", "hipMemGetInfo", "pp"),
    ALLOCATE("cuMemAlloc_v2", "hipMalloc", "pl"),
    FREE("cuMemFree_v2", "hipFree", "l"),
    ALLOCATE_POOLED("cuMemAllocAsync", "hipMallocAsync", "pll"),
    FREE_POOLED("cuMemFreeAsync", "hipFreeAsync", "ll"),
    UPLOAD("cuMemcpyHtoD_v2", "hipMemcpyHtoD", "lpl"),
    DOWNLOAD("cuMemcpyDtoH_v2", "hipMemcpyDtoH", "pll"),
    COPY("cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync", "llll"),
    FILL("cuMemsetD8Async", "hipMemsetD8Async", "lill"),
    CREATE_STREAM("cuStreamCreate", "hipStreamCreateWithFlags", "pi"),
    CREATE_EVENT("cuEventCreate", "hipEventCreateWithFlags", "pi"),
    RECORD_EVENT("cuEventRecord", "hipEventRecord", "ll"),
    ELAPSED("cuEventElapsedTime", "hipEventElapsedTime", "pll");

    private final String cuda;
    private final String hip;
    private final String parameters;

    Call(String cuda, String hip, String parameters) {
        this.cuda = cuda;
        this.hip = hip;
        this.parameters = parameters;
    }

    /** Empty if the vendor has no such function. */
    String symbol(Gpu.Vendor vendor) {
        return vendor == Gpu.Vendor.CUDA ? cuda : hip;
    }

    FunctionDescriptor descriptor() {
        return FunctionDescriptor.of(
                ValueLayout.JAVA_INT,
                parameters
                        .chars()
                        .mapToObj(letter -> switch (letter) {
                            case 'i' -> ValueLayout.JAVA_INT;
                            case 'l' -> ValueLayout.JAVA_LONG;
                            default -> ValueLayout.ADDRESS;
                        })
                        .toArray(MemoryLayout[]::new));
    }
}
