// Lets one list of constants either define them, or be checked against the vendor's header.
#pragma once
#include "../device/driver.h"
#include "../device/fault.h"
#include "../device/settings.h"

#ifdef VENDOR_HEADER
#define CONSTANT(name, value) static_assert(name == value);
#else
#define CONSTANT(name, value) constexpr int name = value;
#endif

#define NAME_OF_CONSTANT(name, value) \
    case value: return #name;

#define EXPORT extern "C" __attribute__((visibility("default")))

/** The body of an exported function. */
#define SERVE(...) return Result(serve(__func__, [&] { __VA_ARGS__; }))
