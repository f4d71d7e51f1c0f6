// What the double keeps in the 128 opaque bytes of a CUtensorMap.
#pragma once
#include <cstdint>

struct TensorMap {
    static constexpr uint64_t ENCODED = 0x70616d726f736e74;
    static constexpr int MAX_RANK = 5;

    uint64_t mark, address;
    /** The strides are in bytes, from the first axis on. */
    uint64_t sizes[MAX_RANK], strides[MAX_RANK];
    uint16_t box[MAX_RANK], rank;
};

/** Where the mode that swizzles 128 bytes puts the byte at a shared address. */
constexpr uint64_t swizzled(uint64_t address) { return address ^ (address >> 7 & 7) << 4; }
