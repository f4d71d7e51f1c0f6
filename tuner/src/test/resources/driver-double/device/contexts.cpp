// Creates contexts, and keeps each thread's stack of them.
#include "context.h"
#include "settings.h"

/** A destroyed context's place, and so its handle, goes to the next that is created, as it may in a real driver. */
static std::list<Context> &contexts = *new std::list<Context>;
static thread_local Context *stack[16];
static thread_local size_t height = 0;

static Context &living(Handle handle) {
    deviceCount();
    for (Context &context : contexts) {
        if (&context == handle && context.id) return context;
    }
    fail(Cause::INVALID_CONTEXT, handle ? "the context does not exist" : "no context is current");
}

static Context &create(int device) {
    static uint64_t created = 0;
    cardOf(device);
    if (deviceSetting("EXCLUSIVE", device)) fail(Cause::DEVICE_UNAVAILABLE, "another process has the device");
    auto place = contexts.begin();
    while (place != contexts.end() && place->id) ++place;
    Context &context = place == contexts.end() ? contexts.emplace_back() : *place;
    context.id = ++created;
    context.device = device;
    context.streams.push_back({true, 0});
    return context;
}

Handle primaryContext(int device) {
    for (Context &context : contexts) {
        if (context.primary && context.device == device) return &context;
    }
    Context &context = create(device);
    context.primary = true;
    return &context;
}

Handle retainPrimary(int device) {
    Context &context = living(primaryContext(device));
    note(" references=%d", ++context.references);
    return &context;
}

void releasePrimary(int device) {
    Context &context = living(primaryContext(device));
    if (!context.references) fail(Cause::INVALID_CONTEXT, "the primary context is not retained");
    note(" references=%d", --context.references);
    if (!context.references) context = Context();
}

Handle createContext(int device) {
    pushContext(&create(device));
    return currentContext();
}

void destroyContext(Handle handle) {
    Context &context = living(handle);
    if (context.primary) fail(Cause::INVALID_CONTEXT, "a primary context cannot be destroyed");
    if (currentContext() == handle) height--;
    context = Context();
}

Handle currentContext() {
    deviceCount();
    return height ? stack[height - 1] : VENDOR == Vendor::HIP ? primaryContext(0) : nullptr;
}

void setCurrentContext(Handle handle) {
    deviceCount();
    if (handle) living(handle);
    height -= height > 0;
    if (handle) pushContext(handle);
}

void pushContext(Handle handle) {
    requireValue(height < std::size(stack), "depth of contexts");
    Context &context = living(handle);
    stack[height++] = &context;
}

Handle popContext() {
    if (!currentContext()) fail(Cause::INVALID_CONTEXT, "no context is current");
    return stack[--height];
}

uint64_t contextId(Handle handle) { return living(handle ? handle : currentContext()).id; }

int currentDevice() { return living(currentContext()).device; }

Context &current() {
    Context &context = living(currentContext());
    if (context.sticky) throw *context.sticky;
    return context;
}

int deviceOfPointer(uint64_t address) {
    deviceCount();
    for (Context &context : contexts) {
        if (context.memory.find(address, 1) || context.pooled.count(address)) return context.device;
    }
    fail(Cause::INVALID_VALUE, "%#lx is no device pointer", address);
}
