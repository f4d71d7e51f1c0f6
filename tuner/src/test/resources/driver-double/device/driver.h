// What both vendors' interfaces ask of the double. A function that cannot do as asked throws a Fault.
#pragma once
#include <cstddef>
#include <cstdint>

enum class Vendor { CUDA, HIP };

/** Each library defines these. */
extern const Vendor VENDOR;
enum class Cause;
int codeOf(Cause cause);

/** Runs one call of the interface under the driver's lock, logs it, and returns its code. */
int serve(const char *name, void (*body)(void *), void *closure);

template <class Body> int serve(const char *name, Body body) {
    return serve(name, [](void *closure) { (*static_cast<Body *>(closure))(); }, &body);
}

/** Adds to the line that the present call leaves in the log. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/** Why this thread's last failed call failed. */
const char *lastReason();

void requireValue(bool valid, const char *what);

struct Card {
    char architecture[16];
    int major, minor, multiprocessors, warp, threads, blockRegisters, sharedBytes, level2Bytes;
    int block[3], grid[3];
    size_t memoryBytes;
};

/** What a launch may ask for before the limit is raised. AMD has no such step. */
constexpr int PLAIN_SHARED_BYTES = 48 * 1024;

void initialize();
int deviceCount();
Card cardOf(int device);
void nameDevice(char *name, int length, int device);
void nameBus(char *name, int length, int device);
void identifyDevice(char (&uuid)[16], int device);

using Handle = void *;

Handle primaryContext(int device);
/** The primary context ends with its last reference. */
Handle retainPrimary(int device);
void releasePrimary(int device);
Handle createContext(int device);
void destroyContext(Handle context);
/** Null if there is none. */
Handle currentContext();
void setCurrentContext(Handle context);
void pushContext(Handle context);
Handle popContext();
/** Unlike a handle, never used again. */
uint64_t contextId(Handle context);
int currentDevice();
void synchronizeContext();

Handle createStream(bool blocking);
void synchronizeStream(Handle stream);
void callHost(Handle stream, void (*function)(void *), void *data);
Handle createEvent();
void destroyEvent(Handle event);
void recordEvent(Handle event, Handle stream);
void synchronizeEvent(Handle event);
float elapsedMilliseconds(Handle start, Handle end);

void measureMemory(size_t &free, size_t &total);
uint64_t allocate(size_t bytes);
void release(uint64_t address);
uint64_t allocateOn(Handle stream, size_t bytes);
void releaseOn(Handle stream, uint64_t address);
int deviceOfPointer(uint64_t address);
void upload(uint64_t to, const void *from, size_t bytes);
/** Waits for the copy, as a driver does when the host's memory is pageable. */
void download(void *to, uint64_t from, size_t bytes, Handle stream);
void copyOn(Handle stream, uint64_t to, uint64_t from, size_t bytes);
void fillOn(Handle stream, uint64_t to, unsigned value, size_t bytes);

struct Resources {
    int threads, sharedBytes, localBytes, registers, dynamicSharedBytes;
};

Handle loadModule(const void *image);
void unloadModule(Handle module);
Handle findFunction(Handle module, const char *name);
Resources resourcesOf(Handle function);
void allowDynamicShared(Handle function, int bytes);
void launch(Handle function, const unsigned (&grid)[3], const unsigned (&block)[3], unsigned sharedBytes, Handle stream,
            void **arguments);
