// A context and what it owns. Work waits in its queue until a call needs the result, so a missing wait shows.
#pragma once
#include <functional>
#include <list>
#include <optional>

#include "../ptx/program.h"
#include "driver.h"
#include "fault.h"

struct Stream {
    /** Whether it is ordered with the default stream. */
    bool blocking;
    int number;
};

struct Event {
    enum { UNUSED, PENDING, DONE } state = UNUSED;
    const Stream *stream = nullptr;
    uint64_t nanoseconds = 0;
};

struct Function {
    const Kernel *kernel;
    int dynamicSharedLimit;
};

struct Module {
    Program program;
    std::vector<Function> functions;
};

struct Context {
    struct Work {
        const Stream *stream;
        /** Returns the nanoseconds that it takes. */
        std::function<uint64_t()> run;
    };

    /** Zero once it is destroyed. */
    uint64_t id = 0;
    int device = 0;
    bool primary = false;
    int references = 0;
    Memory memory;
    /** The size of each stream-ordered allocation that has been asked for and not given back. */
    std::map<uint64_t, size_t> pooled;
    /** The first is the default stream. */
    std::list<Stream> streams;
    std::list<Event> events;
    std::list<Module> modules;
    std::list<Work> queue;
    std::optional<Fault> sticky;
    uint64_t nanoseconds = 0;
    /** How long host functions have held up the work that is being run, less the stalls that this has covered. */
    uint64_t heldNanoseconds = 0;

    const Stream &stream(Handle handle);
    void submit(const Stream &stream, std::function<uint64_t()> run);
    /** Runs the work that a stream's next work would follow, or with null all work. */
    void finish(const Stream *stream);
};

/** Throws if there is none, or if a kernel has faulted in it. */
Context &current();

/** The one of some objects that a handle stands for. */
template <class Objects> auto &owned(Objects &objects, Handle handle, const char *kind) {
    for (auto &object : objects) {
        if (&object == handle) return object;
    }
    fail(Cause::INVALID_HANDLE, "the %s is not of the current context", kind);
}
