// The state of a running block, as instructions see it.
#pragma once
#include "program.h"

constexpr int WARP_SIZE = 32;

#define FOR_LANES(lane, mask) \
    for (Mask left_ = (mask), lane; left_ && (lane = __builtin_ctz(left_), true); left_ &= left_ - 1)

struct Mbarrier {
    /** What each phase needs, and what this one still lacks. */
    int arrivals, lacking, bytes = 0;
    uint32_t parity = 0;
    /** The elements of copies that no wait has covered yet, with their places. */
    std::vector<std::pair<uint8_t *, uint16_t>> pending = {};
};

struct Block {
    Memory &global;
    std::vector<uint8_t> parameters, shared;
    /** The blocks that run with it, and itself. */
    std::vector<Block> *cluster;
    std::map<Value, Mbarrier> mbarriers = {};
    /** Those that have not arrived at the cluster's barrier. */
    int lateWarps = 0;
    bool ended = false;
};

/** A cp.async that no wait has covered yet. */
struct PendingCopy {
    uint8_t *destination;
    uint8_t data[16];
    int bytes;
    /** How many groups the thread has committed since it asked. */
    int age;
};

struct Warp {
    Block &block;
    std::vector<Value> slots;
    size_t localBytes;
    std::vector<uint8_t> local;
    std::vector<PendingCopy> copies[WARP_SIZE] = {};
    Mask alive = 0, atBarrier = 0;
    int next[WARP_SIZE] = {};
    /** Its place in the block. */
    unsigned index = 0;
    /** An instruction sets this to be tried again once other warps have run. */
    bool suspended = false;

    /** A slot's value in each lane. */
    Value *operator[](Slot slot) { return slots.data() + slot * WARP_SIZE; }

    /** The bytes at an address, which must be aligned to their number. */
    uint8_t *locate(int lane, Space space, Value address, size_t bytes);
};

/** An effect from a function of the warp and its active lanes. */
template <class Body> Effect *effect(Body body) {
    struct Closure final : Effect {
        Body body;
        explicit Closure(const Body &body) : body(body) {}
        void apply(Warp &warp, Mask lanes) const override { body(warp, lanes); }
    };
    return new Closure(body);
}

/** Sets a slot in each lane to a function of up to three others. */
template <class Function> Effect *lanewise(Slot result, Slot first, Slot second, Slot third, Function function) {
    return effect([=](Warp &warp, Mask lanes) {
        Value *d = warp[result], *a = warp[first], *b = warp[second], *c = warp[third];
        Function compute = function;
        FOR_LANES(lane, lanes) d[lane] = compute(a[lane], b[lane], c[lane]);
    });
}
