// Allocations, copies and fills.
#include <algorithm>
#include <cstring>

#include "context.h"
#include "settings.h"

static uint64_t transferNanoseconds(size_t bytes) { return 1000 + bytes / 16; }

void measureMemory(size_t &free, size_t &total) {
    Context &context = current();
    total = cardOf(context.device).memoryBytes;
    free = total - std::min<size_t>(total, context.memory.used() + deviceSetting("TAKEN", context.device));
}

static uint64_t reserve(size_t bytes) {
    note(" bytes=%zu", bytes);
    requireValue(bytes > 0, "size");
    size_t free, total;
    measureMemory(free, total);
    if (bytes > free) fail(Cause::OUT_OF_MEMORY, "the memory is full");
    return Memory::reserve(bytes);
}

/** Memory that exists now, or will once its stream gets that far. */
static void requireRange(Context &context, uint64_t address, size_t bytes) {
    bool valid = context.memory.find(address, bytes);
    for (auto [start, size] : context.pooled) valid |= address >= start && address + bytes <= start + size;
    requireValue(valid, "range of device memory");
}

static uint8_t *reach(Context &context, uint64_t address, size_t bytes) {
    uint8_t *data = context.memory.find(address, bytes);
    if (!data)
        fail(Cause::ILLEGAL_ADDRESS, "a transfer meets %#lx before its allocation or after its release", address);
    return data;
}

uint64_t allocate(size_t bytes) {
    uint64_t address = reserve(bytes);
    current().memory.map(address, bytes);
    return address;
}

void release(uint64_t address) {
    synchronizeContext();
    current().pooled.erase(address);
    requireValue(!address || current().memory.unmap(address), "pointer");
}

uint64_t allocateOn(Handle handle, size_t bytes) {
    Context &context = current();
    const Stream &stream = context.stream(handle);
    uint64_t address = reserve(bytes);
    context.pooled[address] = bytes;
    context.submit(stream, [=, &context] {
        context.memory.map(address, bytes);
        return 0;
    });
    return address;
}

void releaseOn(Handle handle, uint64_t address) {
    Context &context = current();
    const Stream &stream = context.stream(handle);
    requireValue(context.pooled.erase(address), "pointer");
    context.submit(stream, [=, &context] {
        reach(context, address, 1);
        context.memory.unmap(address);
        return 0;
    });
}

void upload(uint64_t to, const void *from, size_t bytes) {
    Context &context = current();
    requireRange(context, to, bytes);
    synchronizeStream(nullptr);
    // The call returns once the data is staged. It arrives in the order of the default stream.
    auto *start = static_cast<const uint8_t *>(from);
    context.submit(context.streams.front(), [=, &context, staged = std::vector<uint8_t>(start, start + bytes)] {
        memcpy(reach(context, to, bytes), staged.data(), bytes);
        return transferNanoseconds(bytes);
    });
}

void download(void *to, uint64_t from, size_t bytes, Handle handle) {
    Context &context = current();
    const Stream &stream = context.stream(handle);
    requireRange(context, from, bytes);
    context.submit(stream, [=, &context] {
        memcpy(to, reach(context, from, bytes), bytes);
        return transferNanoseconds(bytes);
    });
    context.finish(&stream);
}

void copyOn(Handle stream, uint64_t to, uint64_t from, size_t bytes) {
    Context &context = current();
    requireRange(context, to, bytes);
    requireRange(context, from, bytes);
    context.submit(context.stream(stream), [=, &context] {
        memmove(reach(context, to, bytes), reach(context, from, bytes), bytes);
        return transferNanoseconds(bytes);
    });
}

void fillOn(Handle stream, uint64_t to, unsigned value, size_t bytes) {
    requireValue(value <= UINT8_MAX, "byte: it is not zero-extended");
    Context &context = current();
    requireRange(context, to, bytes);
    context.submit(context.stream(stream), [=, &context] {
        memset(reach(context, to, bytes), value, bytes);
        return transferNanoseconds(bytes);
    });
}
