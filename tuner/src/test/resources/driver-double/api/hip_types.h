// The part of hip_runtime_api.h that the double implements.
#pragma once
#include "declarations.h"

#ifdef VENDOR_HEADER
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#else
using hipError_t = int;
using hipDevice_t = int;
using hipDeviceptr_t = void *;
using hipDeviceAttribute_t = int;
using hipFunction_attribute = int;
using hipPointer_attribute = int;
using hipModule_t = struct ihipModule_t *;
using hipFunction_t = struct ihipModuleSymbol_t *;
using hipStream_t = struct ihipStream_t *;
using hipEvent_t = struct ihipEvent_t *;
struct hipDeviceProp_tR0600;
struct hipUUID {
    char bytes[16];
};
#endif

using Result = hipError_t;
static_assert(sizeof(hipError_t) == 4 && sizeof(hipDevice_t) == 4 && sizeof(hipDeviceptr_t) == 8);

#define RESULTS(EACH)                       \
    EACH(hipSuccess, 0)                     \
    EACH(hipErrorInvalidValue, 1)           \
    EACH(hipErrorOutOfMemory, 2)            \
    EACH(hipErrorNotInitialized, 3)         \
    EACH(hipErrorNoDevice, 100)             \
    EACH(hipErrorInvalidDevice, 101)        \
    EACH(hipErrorInvalidImage, 200)         \
    EACH(hipErrorInvalidContext, 201)       \
    EACH(hipErrorNoBinaryForGpu, 209)       \
    EACH(hipErrorInvalidKernelFile, 218)    \
    EACH(hipErrorInvalidHandle, 400)        \
    EACH(hipErrorNotFound, 500)             \
    EACH(hipErrorNotReady, 600)             \
    EACH(hipErrorIllegalAddress, 700)       \
    EACH(hipErrorLaunchOutOfResources, 701) \
    EACH(hipErrorLaunchFailure, 719)        \
    EACH(hipErrorNotSupported, 801)         \
    EACH(hipErrorUnknown, 999)

RESULTS(CONSTANT)
CONSTANT(hipDeviceAttributeL2CacheSize, 19)
CONSTANT(hipDeviceAttributeComputeCapabilityMajor, 23)
CONSTANT(hipDeviceAttributeMaxBlockDimX, 26)
CONSTANT(hipDeviceAttributeMaxBlockDimY, 27)
CONSTANT(hipDeviceAttributeMaxBlockDimZ, 28)
CONSTANT(hipDeviceAttributeMaxGridDimX, 29)
CONSTANT(hipDeviceAttributeMaxGridDimY, 30)
CONSTANT(hipDeviceAttributeMaxGridDimZ, 31)
CONSTANT(hipDeviceAttributeMaxThreadsPerBlock, 56)
CONSTANT(hipDeviceAttributeComputeCapabilityMinor, 61)
CONSTANT(hipDeviceAttributeMultiprocessorCount, 63)
CONSTANT(hipDeviceAttributeMaxRegistersPerBlock, 71)
CONSTANT(hipDeviceAttributeMaxSharedMemoryPerBlock, 74)
CONSTANT(hipDeviceAttributeWarpSize, 87)
CONSTANT(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)
CONSTANT(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)
CONSTANT(HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)
CONSTANT(HIP_FUNC_ATTRIBUTE_NUM_REGS, 4)
CONSTANT(HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)
CONSTANT(hipStreamNonBlocking, 1)

#if HIP_VERSION_MAJOR >= 6
CONSTANT(hipEventDisableSystemFence, 0x20000000)
#elif !defined(hipEventDisableSystemFence)
constexpr int hipEventDisableSystemFence = 0x20000000;
#endif

/** The size of hipDeviceProp_tR0600, and where two of its members lie. */
constexpr size_t PROPERTIES_BYTES = 1472, MEMORY_OFFSET = 288, ARCHITECTURE_OFFSET = 1160;

#if HIP_VERSION_MAJOR >= 6
static_assert(sizeof(hipDeviceProp_tR0600) == PROPERTIES_BYTES);
static_assert(offsetof(hipDeviceProp_tR0600, totalGlobalMem) == MEMORY_OFFSET);
static_assert(offsetof(hipDeviceProp_tR0600, gcnArchName) == ARCHITECTURE_OFFSET);
#elif defined(VENDOR_HEADER)
// An older header has nothing to check these against.
extern "C" hipError_t hipGetDevicePropertiesR0600(struct hipDeviceProp_tR0600 *, int);
extern "C" hipError_t hipLaunchHostFunc(hipStream_t, void (*)(void *), void *);
#endif

#if HIP_VERSION_MAJOR >= 7
using HostSource = const void *;
#else
using HostSource = void *;
#endif
