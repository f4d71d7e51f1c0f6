package dev.hone.runner.driver;

import dev.hone.model.Gpu;

/** The enumerators of {@code cuda.h} and {@code hip_runtime_api.h} that are used, each with its name there. */
enum Constant {
    THREADS("CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK", 1, "hipDeviceAttributeMaxThreadsPerBlock", 56),
    BLOCK_X("CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X", 2, "hipDeviceAttributeMaxBlockDimX", 26),
    BLOCK_Y("CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y", 3, "hipDeviceAttributeMaxBlockDimY", 27),
    BLOCK_Z("CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z", 4, "hipDeviceAttributeMaxBlockDimZ", 28),
    GRID_X("CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X", 5, "hipDeviceAttributeMaxGridDimX", 29),
    GRID_Y("CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y", 6, "hipDeviceAttributeMaxGridDimY", 30),
    GRID_Z("CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z", 7, "hipDeviceAttributeMaxGridDimZ", 31),
    MULTIPROCESSORS("CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT", 16, "hipDeviceAttributeMultiprocessorCount", 63),
    LEVEL2("CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE", 38, "hipDeviceAttributeL2CacheSize", 19),
    SHARED(
            "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
            97,
            "hipDeviceAttributeMaxSharedMemoryPerBlock",
            74),
    MAJOR("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", 75),
    MINOR("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR", 76),

    FUNCTION_THREADS("CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", 0, "HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", 0),
    FUNCTION_LOCAL("CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES", 3, "HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES", 3),
    FUNCTION_REGISTERS("CU_FUNC_ATTRIBUTE_NUM_REGS", 4, "HIP_FUNC_ATTRIBUTE_NUM_REGS", 4),
    FUNCTION_DYNAMIC_SHARED("CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES", 8),

    /** HIP's usual event writes back and invalidates the caches, which would make a warm call partly cold. */
    TIMING_EVENT("CU_EVENT_DEFAULT", 0, "hipEventDisableSystemFence", 0x2000_0000),

    LOG("CU_JIT_ERROR_LOG_BUFFER", 5),
    LOG_SIZE("CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES", 6),

    OUT_OF_MEMORY("CUDA_ERROR_OUT_OF_MEMORY", 2, "hipErrorOutOfMemory", 2),
    DEVICE_UNAVAILABLE("CUDA_ERROR_DEVICE_UNAVAILABLE", 46),
    NO_DEVICE("CUDA_ERROR_NO_DEVICE", 100, "hipErrorNoDevice", 100),
    INVALID_IMAGE("CUDA_ERROR_INVALID_IMAGE", 200, "hipErrorInvalidImage", 200),
    WRONG_ARCHITECTURE("CUDA_ERROR_NO_BINARY_FOR_GPU", 209, "hipErrorNoBinaryForGpu", 209),
    INVALID_CODE("CUDA_ERROR_INVALID_PTX", 218, "hipErrorInvalidKernelFile", 218),
    OUT_OF_RESOURCES("CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", 701, "hipErrorLaunchOutOfResources", 701);

    private final String cudaName;
    private final int cuda;
    private final String hipName;
    private final int hip;

    Constant(String cudaName, int cuda, String hipName, int hip) {
        this.cudaName = cudaName;
        this.cuda = cuda;
        this.hipName = hipName;
        this.hip = hip;
    }

    Constant(String cudaName, int cuda) {
        this(cudaName, cuda, "", -1);
    }

    /** Empty if the vendor has no such constant. */
    String name(Gpu.Vendor vendor) {
        return switch (vendor) {
            case CUDA -> cudaName;
            case HIP -> hipName;
        };
    }

    int value(Gpu.Vendor vendor) {
        return switch (vendor) {
            case CUDA -> cuda;
            case HIP -> hip;
        };
    }
}
