// Loads modules, and checks and queues launches.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "code_object.h"
#include "context.h"
#include "settings.h"

constexpr uint64_t LAUNCH_NANOSECONDS = 5000, INSTRUCTION_NANOSECONDS = 100;

static Program decode(const char *image, const Card &card, Memory &memory) {
    requireValue(image, "image");
    if (!strncmp(image, "\177ELF", 4)) {
        if (VENDOR == Vendor::CUDA) fail(Cause::INVALID_IMAGE, "the double runs PTX, and no binary");
        return readCodeObject(image, card.architecture);
    }
    Program program = parsePtx(image, memory);
    int capability = 10 * card.major + card.minor;
    if (VENDOR == Vendor::CUDA &&
        (program.exactArchitecture ? program.architecture != capability : program.architecture > capability)) {
        fail(Cause::WRONG_ARCHITECTURE, "PTX for sm_%d cannot run on %s", program.architecture, card.architecture);
    }
    return program;
}

static void spin(long milliseconds) {
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) {
    }
}

Handle loadModule(const void *image) {
    spin(numberSetting("LOAD_TIME", 0));
    Context &context = current();
    Card card = cardOf(context.device);
    note(" context=%lu", context.id);
    Module module{decode(static_cast<const char *>(image), card, context.memory), {}};
    int plain = VENDOR == Vendor::CUDA ? std::min(PLAIN_SHARED_BYTES, card.sharedBytes) : card.sharedBytes;
    for (const Kernel &kernel : module.program.kernels) {
        if (kernel.sharedBytes > size_t(plain))
            fail(Cause::INVALID_PTX, "%s has too much static shared memory", kernel.name.c_str());
        module.functions.push_back({&kernel, plain - int(kernel.sharedBytes)});
    }
    return &context.modules.emplace_back(std::move(module));
}

void unloadModule(Handle handle) {
    Context &context = current();
    Module &module = owned(context.modules, handle, "module");
    context.finish(nullptr);
    for (uint64_t address : module.program.globals) context.memory.unmap(address);
    context.modules.remove_if([&](const Module &each) { return &each == handle; });
}

Handle findFunction(Handle module, const char *name) {
    note(" %s", name);
    for (Function &function : owned(current().modules, module, "module").functions) {
        if (function.kernel->name == name) return &function;
    }
    fail(Cause::NOT_FOUND, "the module has no such kernel");
}

static Function &functionOf(Handle handle) {
    for (Module &module : current().modules) {
        for (Function &function : module.functions) {
            if (&function == handle) return function;
        }
    }
    fail(Cause::INVALID_HANDLE, "the function is not of the current context");
}

Resources resourcesOf(Handle handle) {
    const Function &function = functionOf(handle);
    const Kernel &kernel = *function.kernel;
    Card card = cardOf(current().device);
    int registers = numberSetting("REGISTERS", 32);
    int threads = std::min(card.threads, card.blockRegisters / ((registers + 7) / 8 * 8) / card.warp * card.warp);
    return {kernel.maxThreads ? std::min<int>(threads, kernel.maxThreads) : threads, int(kernel.sharedBytes),
            int(kernel.localBytes + numberSetting("SPILL", 0)), registers, function.dynamicSharedLimit};
}

void allowDynamicShared(Handle handle, int bytes) {
    Function &function = functionOf(handle);
    note(" %s shared=%d", function.kernel->name.c_str(), bytes);
    requireValue(bytes >= 0 && bytes + function.kernel->sharedBytes <= size_t(cardOf(current().device).sharedBytes),
                 "size of shared memory");
    function.dynamicSharedLimit = bytes;
}

static void checkGeometry(Handle handle, const Geometry &geometry) {
    const Kernel &kernel = *functionOf(handle).kernel;
    Card card = cardOf(current().device);
    for (int axis = 0; axis < 3; axis++) {
        requireValue(geometry.grid[axis] - 1 < unsigned(card.grid[axis]), "grid");
        requireValue(geometry.block[axis] - 1 < unsigned(card.block[axis]), "block");
        requireValue(!kernel.requiredBlock[axis] || kernel.requiredBlock[axis] == geometry.block[axis],
                     "block for .reqntid");
    }
    requireValue(geometry.grid[0] % kernel.cluster == 0, "grid for .reqnctapercluster");
    requireValue(geometry.threads() <= unsigned(card.threads), "number of threads");
    requireValue(!kernel.maxThreads || geometry.threads() <= kernel.maxThreads, "number of threads for .maxntid");
    Resources resources = resourcesOf(handle);
    requireValue(geometry.dynamicSharedBytes <= size_t(resources.dynamicSharedBytes), "size of dynamic shared memory");
    if (geometry.threads() > unsigned(resources.threads))
        fail(Cause::OUT_OF_RESOURCES, "the block needs too many registers");
}

/** Keeps the host waiting if this launch is due to stall, and returns the nanoseconds. */
static uint64_t stall() {
    static long launches = 0;
    long micros = ++launches % numberSetting("STALL_EVERY", 1) ? 0 : numberSetting("STALL", 0);
    if (micros) usleep(micros);
    return 1000 * micros;
}

void launch(Handle handle, const unsigned (&grid)[3], const unsigned (&block)[3], unsigned sharedBytes, Handle stream,
            void **arguments) {
    Context &context = current();
    const Kernel &kernel = *functionOf(handle).kernel;
    note(" %s grid=%u,%u,%u block=%u,%u,%u shared=%u", kernel.name.c_str(), grid[0], grid[1], grid[2], block[0],
         block[1], block[2], sharedBytes);
    Geometry geometry{{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, sharedBytes};
    checkGeometry(handle, geometry);
    requireValue(arguments || kernel.parameters.empty(), "arguments");
    std::vector<uint8_t> parameters(kernel.parameterBytes);
    for (auto parameter : kernel.parameters) memcpy(&parameters[parameter.offset], *arguments++, parameter.bytes);
    uint64_t late = stall();
    context.submit(context.stream(stream), [=, &kernel, &context] {
        uint64_t covered = std::min(late, context.heldNanoseconds);
        context.heldNanoseconds -= covered;
        uint64_t issued = kernel.instructions.empty() ? 0 : runGrid(kernel, geometry, parameters, context.memory);
        return late - covered + LAUNCH_NANOSECONDS + INSTRUCTION_NANOSECONDS * issued;
    });
}
