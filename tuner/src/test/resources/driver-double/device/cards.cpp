// The devices, and their limits.
#include <cstdio>
#include <cstring>

#include "driver.h"
#include "fault.h"
#include "settings.h"

static bool initialized = false;

static const char *architectures() {
    return VENDOR == Vendor::CUDA ? textSetting("CUDA", "sm_90") : textSetting("HIP", "gfx942");
}

void initialize() {
    if (!*architectures()) fail(Cause::NO_DEVICE, "there is no device");
    initialized = true;
}

int deviceCount() {
    if (VENDOR == Vendor::HIP) initialize();
    if (!initialized) fail(Cause::NOT_INITIALIZED, "cuInit has not been called");
    int count = 1;
    for (const char *rest = architectures(); *rest; rest++) count += *rest == ',';
    return count;
}

Card cardOf(int device) {
    if (device < 0 || device >= deviceCount()) fail(Cause::INVALID_DEVICE, "there is no device %d", device);
    const char *name = architectures();
    for (; device > 0; device--) name = strchr(name, ',') + 1;
    Card card{};
    sscanf(name, "%15[^,]", card.architecture);
    bool cuda = VENDOR == Vendor::CUDA;
    int capability = cuda ? atoi(name + strlen("sm_")) : 90 + name[strlen("gfx9")] - '0';
    card.major = capability / 10;
    card.minor = capability % 10;
    card.multiprocessors = numberSetting("MULTIPROCESSORS", 4);
    card.warp = cuda ? 32 : 64;
    card.threads = numberSetting("THREADS", 1024);
    card.blockRegisters = numberSetting("BLOCK_REGISTERS", 65536);
    card.sharedBytes = numberSetting("SHARED", 1024 * (!cuda || capability < 80 ? 64
                                                       : capability == 80       ? 163
                                                       : capability / 30 == 3   ? 227
                                                                                : 99));
    card.level2Bytes = numberSetting("L2", 64 << 10);
    card.block[0] = card.block[1] = 1024;
    card.block[2] = cuda ? 64 : 1024;
    card.grid[0] = INT32_MAX;
    card.grid[1] = card.grid[2] = cuda ? 65535 : 65536;
    card.memoryBytes = numberSetting("MEMORY", 2L << 30);
    return card;
}

void nameDevice(char *name, int length, int device) {
    snprintf(name, length, "Driver Double %s", cardOf(device).architecture);
}

void nameBus(char *name, int length, int device) {
    cardOf(device);
    snprintf(name, length, "%04x:%02x:00.0", 0xD0 + int(VENDOR), numberSetting("MIG", 0) ? 1 : device + 1);
}

void identifyDevice(char (&uuid)[16], int device) {
    cardOf(device);
    memset(uuid, 0, sizeof uuid);
    // Some of AMD's cards have no identifier.
    if (VENDOR == Vendor::CUDA) uuid[15] = char(device + 1);
}
