/* Builds and launches the kernels of one OpenCL C file on PoCL's CPU device. Any failure ends the program. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pocl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    char source[1 << 16];
};

struct launch {
    cl_command_queue queue;
    cl_kernel kernel;
    size_t global[2], local[2];
};

static void require(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", step, status);
        exit(1);
    }
}

static cl_platform_id find_pocl(void) {
    cl_platform_id platforms[16];
    cl_uint count;
    require(clGetPlatformIDs(16, platforms, &count), "listing the platforms");
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char version[1024];
        require(clGetPlatformInfo(platforms[i], CL_PLATFORM_VERSION, sizeof version, version, NULL), "naming one");
        if (strstr(version, "PoCL") || strstr(version, "pocl")) {
            fprintf(stderr, "%s\n", version);
            return platforms[i];
        }
    }
    fprintf(stderr, "no OpenCL platform is PoCL\n");
    exit(1);
}

static void open_pocl(struct pocl *pocl, const char *path, cl_uint threads) {
    char name[1024];
    cl_uint units;
    cl_int status;
    require(clGetDeviceIDs(find_pocl(), CL_DEVICE_TYPE_CPU, 1, &pocl->device, NULL), "finding the CPU");
    require(clGetDeviceInfo(pocl->device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the CPU");
    require(clGetDeviceInfo(pocl->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL), "counting threads");
    fprintf(stderr, "%s\n", name);
    if (units != threads) {
        fprintf(stderr, "PoCL has %u threads, and Hone %u\n", units, threads);
        exit(1);
    }
    pocl->context = clCreateContext(NULL, 1, &pocl->device, NULL, NULL, &status);
    require(status, "creating the context");
    pocl->queue = clCreateCommandQueue(pocl->context, pocl->device, 0, &status);
    require(status, "creating the queue");

    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        exit(1);
    }
    pocl->source[fread(pocl->source, 1, sizeof pocl->source - 1, file)] = '\0';
    fclose(file);
}

static cl_mem copy_to_pocl(const struct pocl *pocl, void *contents, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(pocl->context, CL_MEM_COPY_HOST_PTR, bytes, contents, &status);
    require(status, "creating a buffer");
    return buffer;
}

static cl_kernel build(const struct pocl *pocl, const char *name, const char *options) {
    const char *source = pocl->source;
    cl_int status;
    cl_program program = clCreateProgramWithSource(pocl->context, 1, &source, NULL, &status);
    require(status, "reading the kernels");
    status = clBuildProgram(program, 1, &pocl->device, options, NULL, NULL);
    if (status != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, pocl->device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
    }
    require(status, "building the kernels");
    cl_kernel kernel = clCreateKernel(program, name, &status);
    require(status, name);
    return kernel;
}

static void with_pocl(const void *problem) {
    const struct launch *launch = problem;
    require(clEnqueueNDRangeKernel(launch->queue, launch->kernel, 2, NULL, launch->global, launch->local, 0, NULL, NULL),
            "launching");
    require(clFinish(launch->queue), "running");
}
