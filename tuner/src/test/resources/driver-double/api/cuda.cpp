// libcuda.so.1. A function that has several versions is here only under the name of the one that it implements.
#include <cstdio>
#include <cstring>

#include "../device/tensor_map.h"
#include "cuda_types.h"

const Vendor VENDOR = Vendor::CUDA;

int codeOf(Cause cause) {
    switch (cause) {
    case Cause::INVALID_VALUE: return CUDA_ERROR_INVALID_VALUE;
    case Cause::OUT_OF_MEMORY: return CUDA_ERROR_OUT_OF_MEMORY;
    case Cause::NOT_INITIALIZED: return CUDA_ERROR_NOT_INITIALIZED;
    case Cause::NO_DEVICE: return CUDA_ERROR_NO_DEVICE;
    case Cause::INVALID_DEVICE: return CUDA_ERROR_INVALID_DEVICE;
    case Cause::DEVICE_UNAVAILABLE: return CUDA_ERROR_DEVICE_UNAVAILABLE;
    case Cause::INVALID_IMAGE: return CUDA_ERROR_INVALID_IMAGE;
    case Cause::INVALID_CONTEXT: return CUDA_ERROR_INVALID_CONTEXT;
    // A driver reports PTX for a later architecture as invalid.
    case Cause::WRONG_ARCHITECTURE:
    case Cause::INVALID_PTX: return CUDA_ERROR_INVALID_PTX;
    case Cause::INVALID_HANDLE: return CUDA_ERROR_INVALID_HANDLE;
    case Cause::NOT_FOUND: return CUDA_ERROR_NOT_FOUND;
    case Cause::NOT_READY: return CUDA_ERROR_NOT_READY;
    case Cause::OUT_OF_RESOURCES: return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    case Cause::ILLEGAL_ADDRESS: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case Cause::ILLEGAL_INSTRUCTION: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case Cause::MISALIGNED_ADDRESS: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case Cause::TRAP: return CUDA_ERROR_LAUNCH_FAILED;
    }
    return CUDA_ERROR_UNKNOWN;
}

static const char *nameOf(int result) {
    switch (result) { RESULTS(NAME_OF_CONSTANT) }
    return nullptr;
}

static int attributeOf(const Card &card, int attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return card.threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: return card.block[0];
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return card.block[1];
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return card.block[2];
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return card.grid[0];
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: return card.grid[1];
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return card.grid[2];
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return PLAIN_SHARED_BYTES;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return card.warp;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK: return card.blockRegisters;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return card.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return card.level2Bytes;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return card.major;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return card.minor;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return card.sharedBytes;
    }
    fail(Cause::INVALID_VALUE, "the double does not know the attribute %d", attribute);
}

static int attributeOf(const Resources &resources, int attribute) {
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return resources.threads;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return resources.sharedBytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return resources.localBytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return resources.registers;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return resources.dynamicSharedBytes;
    }
    fail(Cause::INVALID_VALUE, "the double does not know the attribute %d", attribute);
}

static Handle loadWithLog(const void *image, unsigned count, const CUjit_option *options, void **values) {
    char *log = nullptr;
    void **size = nullptr;
    for (unsigned index = 0; index < count; index++) {
        requireValue(options[index] == CU_JIT_ERROR_LOG_BUFFER || options[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     "option");
        if (options[index] == CU_JIT_ERROR_LOG_BUFFER) log = static_cast<char *>(values[index]);
        if (options[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) size = &values[index];
    }
    try {
        return loadModule(image);
    } catch (const Fault &fault) {
        if (log && size && *size) {
            snprintf(log, unsigned(uintptr_t(*size)), "%s", fault.reason.c_str());
            *size = reinterpret_cast<void *>(strlen(log));
        }
        throw;
    }
}

EXPORT CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = nameOf(error);
    return Result(*name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
}

/** Says why the thread's last failed call failed, which is more than a real driver tells. */
EXPORT CUresult cuGetErrorString(CUresult, const char **text) {
    *text = lastReason();
    return Result(CUDA_SUCCESS);
}

EXPORT CUresult cuInit(unsigned flags) { SERVE(requireValue(!flags, "flags"), initialize()); }
EXPORT CUresult cuDriverGetVersion(int *version) { SERVE(*version = numberSetting("VERSION", 12040)); }
EXPORT CUresult cuDeviceGetCount(int *count) { SERVE(*count = deviceCount()); }
EXPORT CUresult cuDeviceGet(CUdevice *device, int ordinal) { SERVE(cardOf(ordinal), *device = ordinal); }
EXPORT CUresult cuDeviceGetName(char *name, int length, CUdevice device) { SERVE(nameDevice(name, length, device)); }
EXPORT CUresult cuDeviceGetPCIBusId(char *name, int length, CUdevice device) { SERVE(nameBus(name, length, device)); }
EXPORT CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { SERVE(identifyDevice(uuid->bytes, device)); }
EXPORT CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) { SERVE(*bytes = cardOf(device).memoryBytes); }

EXPORT CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    SERVE(*value = attributeOf(cardOf(device), attribute));
}

EXPORT CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    SERVE(*context = CUcontext(retainPrimary(device)));
}
EXPORT CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) { SERVE(releasePrimary(device)); }
EXPORT CUresult cuCtxCreate_v2(CUcontext *context, unsigned, CUdevice device) {
    SERVE(*context = CUcontext(createContext(device)));
}
EXPORT CUresult cuCtxDestroy_v2(CUcontext context) { SERVE(destroyContext(context)); }
EXPORT CUresult cuCtxGetCurrent(CUcontext *context) { SERVE(*context = CUcontext(currentContext())); }
EXPORT CUresult cuCtxSetCurrent(CUcontext context) { SERVE(setCurrentContext(context)); }
EXPORT CUresult cuCtxPushCurrent_v2(CUcontext context) { SERVE(pushContext(context)); }
EXPORT CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    SERVE(Handle top = popContext(); if (context) *context = CUcontext(top));
}
EXPORT CUresult cuCtxGetId(CUcontext context, unsigned long long *id) { SERVE(*id = contextId(context)); }
EXPORT CUresult cuCtxGetDevice(CUdevice *device) { SERVE(*device = currentDevice()); }
EXPORT CUresult cuCtxSynchronize() { SERVE(synchronizeContext()); }

EXPORT CUresult cuModuleLoadData(CUmodule *module, const void *image) { SERVE(*module = CUmodule(loadModule(image))); }
EXPORT CUresult cuModuleUnload(CUmodule module) { SERVE(unloadModule(module)); }

EXPORT CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options,
                                   void **values) {
    SERVE(*module = CUmodule(loadWithLog(image, count, options, values)));
}

EXPORT CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    SERVE(*function = CUfunction(findFunction(module, name)));
}

EXPORT CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    SERVE(*value = attributeOf(resourcesOf(function), attribute));
}

EXPORT CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    SERVE(requireValue(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "attribute"),
          allowDynamicShared(function, value));
}

EXPORT CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                               unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream,
                               void **arguments, void **extra) {
    SERVE(requireValue(!extra, "extra options");
          launch(function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, arguments));
}

static void encode(void *place, unsigned rank, uint64_t address, const cuuint64_t *sizes, const cuuint64_t *strides,
                   const cuuint32_t *box, const cuuint32_t *steps) {
    currentDevice();
    requireValue(uintptr_t(place) % 64 == 0 && address % 16 == 0, "alignment");
    requireValue(rank - 1 < TensorMap::MAX_RANK && 2 * box[0] == 128, "rank or line");
    TensorMap map{TensorMap::ENCODED, address, {}, {}, {}, uint16_t(rank)};
    for (unsigned axis = 0; axis < rank; axis++) {
        requireValue(sizes[axis] - 1 < 1ul << 32 && box[axis] - 1 < 256 && steps[axis] == 1, "size");
        requireValue(!axis || (strides[axis - 1] % 16 == 0 && strides[axis - 1] < 1ul << 40), "stride");
        map.sizes[axis] = sizes[axis];
        map.strides[axis] = axis ? strides[axis - 1] : 2;
        map.box[axis] = box[axis];
    }
    memcpy(place, &map, sizeof map);
}

/** Only for 16-bit elements, in lines of 128 bytes that are swizzled. */
EXPORT CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
                                       const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
                                       const cuuint32_t *steps, CUtensorMapInterleave interleave,
                                       CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                       CUtensorMapFloatOOBfill fill) {
    SERVE(requireValue(type == CU_TENSOR_MAP_DATA_TYPE_UINT16 && interleave == CU_TENSOR_MAP_INTERLEAVE_NONE &&
                           swizzle == CU_TENSOR_MAP_SWIZZLE_128B && promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B &&
                           fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
                       "mode");
          encode(map, rank, uintptr_t(address), sizes, strides, box, steps));
}

EXPORT CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    SERVE(callHost(stream, function, data));
}

EXPORT CUresult cuMemGetInfo_v2(size_t *free, size_t *total) { SERVE(measureMemory(*free, *total)); }
EXPORT CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) { SERVE(*address = allocate(bytes)); }
EXPORT CUresult cuMemFree_v2(CUdeviceptr address) { SERVE(release(address)); }
EXPORT CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream) {
    SERVE(*address = allocateOn(stream, bytes));
}
EXPORT CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) { SERVE(releaseOn(stream, address)); }
EXPORT CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) { SERVE(upload(to, from, bytes)); }
EXPORT CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) { SERVE(download(to, from, bytes, nullptr)); }
EXPORT CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    SERVE(download(to, from, bytes, stream));
}
EXPORT CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    SERVE(copyOn(stream, to, from, bytes));
}
EXPORT CUresult cuMemsetD8Async(CUdeviceptr to, FillByte value, size_t bytes, CUstream stream) {
    SERVE(fillOn(stream, to, value, bytes));
}

EXPORT CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    SERVE(requireValue(attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, "attribute");
          *static_cast<int *>(value) = deviceOfPointer(address));
}

EXPORT CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    SERVE(*stream = CUstream(createStream(!(flags & CU_STREAM_NON_BLOCKING))));
}
EXPORT CUresult cuStreamSynchronize(CUstream stream) { SERVE(synchronizeStream(stream)); }
EXPORT CUresult cuEventCreate(CUevent *event, unsigned flags) {
    SERVE(requireValue(flags <= 1, "flags"), *event = CUevent(createEvent()));
}
EXPORT CUresult cuEventDestroy_v2(CUevent event) { SERVE(destroyEvent(event)); }
EXPORT CUresult cuEventRecord(CUevent event, CUstream stream) { SERVE(recordEvent(event, stream)); }
EXPORT CUresult cuEventSynchronize(CUevent event) { SERVE(synchronizeEvent(event)); }
EXPORT CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    SERVE(*milliseconds = elapsedMilliseconds(start, end));
}
