// Streams, events and the simulated clock.
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "context.h"
#include "settings.h"

const Stream &Context::stream(Handle handle) {
    // 1 is the default stream's explicit handle.
    const Stream &found = uintptr_t(handle) <= 1 ? streams.front() : owned(streams, handle, "stream");
    note(" context=%lu stream=%d", id, found.number);
    return found;
}

void Context::submit(const Stream &stream, std::function<uint64_t()> run) {
    constexpr size_t QUEUE_LENGTH = 1024;
    if (queue.size() >= QUEUE_LENGTH) finish(nullptr);
    queue.push_back({&stream, std::move(run)});
}

void Context::finish(const Stream *stream) {
    heldNanoseconds = 0;
    for (auto work = queue.begin(); work != queue.end();) {
        if (stream && work->stream != stream && !(stream->blocking && work->stream->blocking)) {
            ++work;
            continue;
        }
        try {
            nanoseconds += work->run();
        } catch (const Fault &fault) {
            fprintf(stderr, "driver double: %s\n", fault.reason.c_str());
            if (numberSetting("ABORT", 0)) abort();
            sticky = fault;
            queue.clear();
            throw;
        }
        work = queue.erase(work);
    }
}

void synchronizeContext() { current().finish(nullptr); }

Handle createStream(bool blocking) {
    auto &streams = current().streams;
    return &streams.emplace_back(Stream{blocking, int(streams.size())});
}

void synchronizeStream(Handle stream) { current().finish(&current().stream(stream)); }

void callHost(Handle stream, void (*function)(void *), void *data) {
    Context &context = current();
    context.submit(context.stream(stream), [=, &context] {
        auto start = std::chrono::steady_clock::now();
        function(data);
        context.heldNanoseconds += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
        return 0;
    });
}

Handle createEvent() { return &current().events.emplace_back(); }

void destroyEvent(Handle handle) {
    synchronizeEvent(handle);
    current().events.remove_if([&](const Event &event) { return &event == handle; });
}

void recordEvent(Handle handle, Handle stream) {
    Context &context = current();
    Event &event = owned(context.events, handle, "event");
    event.stream = &context.stream(stream);
    event.state = Event::PENDING;
    context.submit(*event.stream, [&] {
        event.state = Event::DONE;
        event.nanoseconds = context.nanoseconds;
        return 0;
    });
}

void synchronizeEvent(Handle handle) {
    Event &event = owned(current().events, handle, "event");
    if (event.state == Event::PENDING) current().finish(event.stream);
}

float elapsedMilliseconds(Handle startHandle, Handle endHandle) {
    Event &start = owned(current().events, startHandle, "event"), &end = owned(current().events, endHandle, "event");
    if (start.state == Event::UNUSED || end.state == Event::UNUSED)
        fail(Cause::INVALID_HANDLE, "an event was never recorded");
    if (start.state == Event::PENDING || end.state == Event::PENDING)
        fail(Cause::NOT_READY, "nothing has waited for an event");
    return int64_t(end.nanoseconds - start.nanoseconds) / 1e6;
}
