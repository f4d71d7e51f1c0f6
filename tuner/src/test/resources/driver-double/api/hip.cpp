// libamdhip64.so. A thread's device stands for that device's primary context.
#include <cstdio>
#include <cstring>

#include "hip_types.h"

const Vendor VENDOR = Vendor::HIP;

int codeOf(Cause cause) {
    switch (cause) {
    case Cause::INVALID_VALUE: return hipErrorInvalidValue;
    case Cause::OUT_OF_MEMORY: return hipErrorOutOfMemory;
    case Cause::NOT_INITIALIZED: return hipErrorNotInitialized;
    case Cause::NO_DEVICE: return hipErrorNoDevice;
    case Cause::DEVICE_UNAVAILABLE:
    case Cause::INVALID_DEVICE: return hipErrorInvalidDevice;
    case Cause::INVALID_IMAGE: return hipErrorInvalidImage;
    case Cause::INVALID_CONTEXT: return hipErrorInvalidContext;
    case Cause::WRONG_ARCHITECTURE: return hipErrorNoBinaryForGpu;
    case Cause::INVALID_PTX: return hipErrorInvalidKernelFile;
    case Cause::INVALID_HANDLE: return hipErrorInvalidHandle;
    case Cause::NOT_FOUND: return hipErrorNotFound;
    case Cause::NOT_READY: return hipErrorNotReady;
    case Cause::OUT_OF_RESOURCES: return hipErrorLaunchOutOfResources;
    case Cause::ILLEGAL_ADDRESS:
    case Cause::MISALIGNED_ADDRESS: return hipErrorIllegalAddress;
    case Cause::ILLEGAL_INSTRUCTION:
    case Cause::TRAP: return hipErrorLaunchFailure;
    }
    return hipErrorUnknown;
}

static int attributeOf(const Card &card, int attribute) {
    switch (attribute) {
    case hipDeviceAttributeL2CacheSize: return card.level2Bytes;
    case hipDeviceAttributeComputeCapabilityMajor: return card.major;
    case hipDeviceAttributeComputeCapabilityMinor: return card.minor;
    case hipDeviceAttributeMaxBlockDimX: return card.block[0];
    case hipDeviceAttributeMaxBlockDimY: return card.block[1];
    case hipDeviceAttributeMaxBlockDimZ: return card.block[2];
    case hipDeviceAttributeMaxGridDimX: return card.grid[0];
    case hipDeviceAttributeMaxGridDimY: return card.grid[1];
    case hipDeviceAttributeMaxGridDimZ: return card.grid[2];
    case hipDeviceAttributeMaxThreadsPerBlock: return card.threads;
    case hipDeviceAttributeMultiprocessorCount: return card.multiprocessors;
    case hipDeviceAttributeMaxRegistersPerBlock: return card.blockRegisters;
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return card.sharedBytes;
    case hipDeviceAttributeWarpSize: return card.warp;
    }
    fail(Cause::INVALID_VALUE, "the double does not know the attribute %d", attribute);
}

static int attributeOf(const Resources &resources, int attribute) {
    switch (attribute) {
    case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return resources.threads;
    case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return resources.sharedBytes;
    case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return resources.localBytes;
    case HIP_FUNC_ATTRIBUTE_NUM_REGS: return resources.registers;
    }
    fail(Cause::INVALID_VALUE, "the double does not know the attribute %d", attribute);
}

/** Gives the name, the memory's size and the architecture. The rest is zeros. */
static void describe(char *properties, int device) {
    Card card = cardOf(device);
    memset(properties, 0, PROPERTIES_BYTES);
    nameDevice(properties, 256, device);
    memcpy(properties + MEMORY_OFFSET, &card.memoryBytes, sizeof card.memoryBytes);
    snprintf(properties + ARCHITECTURE_OFFSET, 256, "%s:sramecc+:xnack-", card.architecture);
}

static uint64_t address(const void *pointer) { return reinterpret_cast<uint64_t>(pointer); }

static void *pointer(uint64_t address) { return reinterpret_cast<void *>(address); }

EXPORT const char *hipGetErrorName(hipError_t error) {
    switch (int(error)) { RESULTS(NAME_OF_CONSTANT) }
    return "hipErrorUnknown";
}

EXPORT hipError_t hipInit(unsigned flags) { SERVE(requireValue(!flags, "flags"), initialize()); }
EXPORT hipError_t hipDriverGetVersion(int *version) { SERVE(*version = numberSetting("VERSION", 60342134)); }
EXPORT hipError_t hipRuntimeGetVersion(int *version) { SERVE(*version = numberSetting("VERSION", 60342134)); }
EXPORT hipError_t hipGetDeviceCount(int *count) { SERVE(*count = 0, *count = deviceCount()); }
EXPORT hipError_t hipDeviceGet(hipDevice_t *device, int ordinal) { SERVE(cardOf(ordinal), *device = ordinal); }
EXPORT hipError_t hipDeviceGetName(char *name, int length, hipDevice_t device) {
    SERVE(nameDevice(name, length, device));
}
EXPORT hipError_t hipDeviceGetPCIBusId(char *name, int length, int device) { SERVE(nameBus(name, length, device)); }
EXPORT hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device) { SERVE(identifyDevice(uuid->bytes, device)); }
EXPORT hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) { SERVE(*bytes = cardOf(device).memoryBytes); }

EXPORT hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
    SERVE(*value = attributeOf(cardOf(device), attribute));
}

EXPORT hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *properties, int device) {
    SERVE(describe(reinterpret_cast<char *>(properties), device));
}

EXPORT hipError_t hipSetDevice(int device) { SERVE(setCurrentContext(primaryContext(device))); }
EXPORT hipError_t hipGetDevice(int *device) { SERVE(*device = currentDevice()); }
EXPORT hipError_t hipDeviceSynchronize() { SERVE(synchronizeContext()); }

EXPORT hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    SERVE(*module = hipModule_t(loadModule(image)));
}
EXPORT hipError_t hipModuleUnload(hipModule_t module) { SERVE(unloadModule(module)); }

EXPORT hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    SERVE(*function = hipFunction_t(findFunction(module, name)));
}

EXPORT hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function) {
    SERVE(*value = attributeOf(resourcesOf(function), attribute));
}

EXPORT hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX, unsigned gridY, unsigned gridZ,
                                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                                        hipStream_t stream, void **arguments, void **extra) {
    SERVE(requireValue(!extra, "extra options");
          requireValue(uint64_t{gridX} * blockX <= UINT32_MAX, "number of threads along x");
          launch(function, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, stream, arguments));
}

EXPORT hipError_t hipLaunchHostFunc(hipStream_t stream, void (*function)(void *), void *data) {
    SERVE(callHost(stream, function, data));
}

EXPORT hipError_t hipMemGetInfo(size_t *free, size_t *total) { SERVE(measureMemory(*free, *total)); }
EXPORT hipError_t hipMalloc(void **start, size_t bytes) { SERVE(*start = pointer(bytes ? allocate(bytes) : 0)); }
EXPORT hipError_t hipFree(void *start) { SERVE(release(address(start))); }
EXPORT hipError_t hipMallocAsync(void **start, size_t bytes, hipStream_t stream) {
    SERVE(*start = pointer(allocateOn(stream, bytes)));
}
EXPORT hipError_t hipFreeAsync(void *start, hipStream_t stream) { SERVE(releaseOn(stream, address(start))); }
EXPORT hipError_t hipMemcpyHtoD(hipDeviceptr_t to, HostSource from, size_t bytes) {
    SERVE(upload(address(to), from, bytes));
}
EXPORT hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t bytes) {
    SERVE(download(to, address(from), bytes, nullptr));
}

EXPORT hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    SERVE(download(to, address(from), bytes, stream));
}

EXPORT hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    SERVE(copyOn(stream, address(to), address(from), bytes));
}

EXPORT hipError_t hipMemsetD8Async(hipDeviceptr_t to, FillByte value, size_t bytes, hipStream_t stream) {
    SERVE(fillOn(stream, address(to), value, bytes));
}

EXPORT hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t start) {
    SERVE(requireValue(attribute == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, "attribute");
          *static_cast<int *>(value) = deviceOfPointer(address(start)));
}

EXPORT hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    SERVE(*stream = hipStream_t(createStream(!(flags & hipStreamNonBlocking))));
}

EXPORT hipError_t hipStreamCreate(hipStream_t *stream) { SERVE(*stream = hipStream_t(createStream(true))); }
EXPORT hipError_t hipStreamSynchronize(hipStream_t stream) { SERVE(synchronizeStream(stream)); }
EXPORT hipError_t hipEventCreate(hipEvent_t *event) { SERVE(*event = hipEvent_t(createEvent())); }

EXPORT hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    SERVE(note(" flags=%#x", flags), requireValue((flags & ~hipEventDisableSystemFence) <= 1, "flags"),
          *event = hipEvent_t(createEvent()));
}

EXPORT hipError_t hipEventDestroy(hipEvent_t event) { SERVE(destroyEvent(event)); }
EXPORT hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { SERVE(recordEvent(event, stream)); }
EXPORT hipError_t hipEventSynchronize(hipEvent_t event) { SERVE(synchronizeEvent(event)); }

EXPORT hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
    SERVE(*milliseconds = elapsedMilliseconds(start, end));
}
