// Lets one list of constants either define them, or be checked against the vendor's header.
#pragma once
#include "../device/driver.h"
#include "../device/fault.h"
#include "../device/settings.h"

#ifdef VENDOR_HEADER
#define CONSTANT(name, value) static_assert(name == value);
using FillByte = unsigned char;
#else
#define CONSTANT(name, value) constexpr int name = value;
/** The whole register that holds an unsigned char. Code from Clang counts on the caller having zero-extended it. */
using FillByte = unsigned;
#endif

#define NAME_OF_CONSTANT(name, value) \
    case value: return #name;

#define EXPORT extern "C" __attribute__((visibility("default")))

/** The body of an exported function. */
#define SERVE(...) return Result(serve(__func__, [&] { __VA_ARGS__; }))
