// What can go wrong, in terms that each vendor's interface turns into its own codes.
#pragma once
#include <string>

enum class Cause {
    INVALID_VALUE,
    OUT_OF_MEMORY,
    NOT_INITIALIZED,
    NO_DEVICE,
    INVALID_DEVICE,
    DEVICE_UNAVAILABLE,
    INVALID_IMAGE,
    INVALID_CONTEXT,
    WRONG_ARCHITECTURE,
    INVALID_PTX,
    INVALID_HANDLE,
    NOT_FOUND,
    NOT_READY,
    OUT_OF_RESOURCES,
    ILLEGAL_ADDRESS,
    ILLEGAL_INSTRUCTION,
    MISALIGNED_ADDRESS,
    TRAP,
};

struct Fault {
    Cause cause;
    std::string reason;
};

/** Throws a Fault. The reason is formatted as by printf. */
[[noreturn]] void fail(Cause cause, const char *format, ...) __attribute__((format(printf, 2, 3)));
