// Mbarriers, the TMA's copies that they count, and clusters. A copy's destination holds garbage until a wait on its
// mbarrier succeeds. A wait that cannot succeed yet suspends its warp.
#include "../device/tensor_map.h"
#include "statement.h"

/** mapa puts a block's rank, plus one, above the address. */
constexpr int RANK_SHIFT = 24;

static Mbarrier &mbarrierAt(Block &own, Value address) {
    uint32_t named = uint32_t(address) >> RANK_SHIFT;
    if (named > own.cluster->size()) fail(Cause::ILLEGAL_ADDRESS, "the cluster has no block %u", named - 1);
    Block &block = named ? (*own.cluster)[named - 1] : own;
    if (block.ended) fail(Cause::ILLEGAL_ADDRESS, "the mbarrier's block has ended");
    auto found = block.mbarriers.find(address & ((1 << RANK_SHIFT) - 1));
    if (found == block.mbarriers.end()) fail(Cause::ILLEGAL_ADDRESS, "there is no mbarrier at %#lx", address);
    return found->second;
}

static void count(Mbarrier &barrier, int arrivals, int expectedBytes) {
    barrier.lacking -= arrivals;
    barrier.bytes += expectedBytes;
    if (barrier.lacking < 0) fail(Cause::ILLEGAL_INSTRUCTION, "an mbarrier has too many arrivals");
    if (barrier.lacking || barrier.bytes) return;
    barrier.lacking = barrier.arrivals;
    barrier.parity ^= 1;
}

static Effect *awaitPhase(Statement &s) {
    s.choice({"parity"});
    Slot done = s.result();
    Address address = s.address(Space::SHARED);
    Slot parity = s.source(U32);
    return effect([=](Warp &warp, Mask lanes) {
        FOR_LANES(lane, lanes) {
            Mbarrier &barrier = mbarrierAt(warp.block, address.in(warp, lane));
            if ((warp.suspended = barrier.parity == uint32_t(warp[parity][lane]))) return;
            for (auto [place, element] : barrier.pending) memcpy(place, &element, sizeof element);
            barrier.pending.clear();
            warp[done][lane] = 1;
        }
    });
}

static Effect *mbarrier(Statement &s) {
    enum { INIT, ARRIVE, TRY_WAIT };
    int operation = s.choice({"init", "arrive", "try_wait"});
    s.choice({"shared::cta", "shared::cluster"});
    s.choice({"b64"});
    if (operation == TRY_WAIT) return awaitPhase(s);
    if (operation == ARRIVE) s.require(s.word() == "_");
    Address address = s.address(Space::SHARED);
    Slot number = operation == INIT || s.has("expect_tx") ? s.source(U32) : s.names.literal(0);
    return effect([=](Warp &warp, Mask lanes) {
        FOR_LANES(lane, lanes) {
            int given = warp[number][lane];
            if (operation == ARRIVE) {
                count(mbarrierAt(warp.block, address.in(warp, lane)), 1, given);
            } else {
                fillWithGarbage(address.locate(warp, lane, 8), 8);
                warp.block.mbarriers[address.in(warp, lane)] = {given, given};
            }
        }
    });
}

/** The elements of a box in the order of memory, with zeros outside the tensor. */
static std::vector<uint16_t> readBox(Memory &memory, const TensorMap &map, const int32_t *corner) {
    size_t elements = 1;
    for (int axis = 0; axis < map.rank; axis++) elements *= map.box[axis];
    std::vector<uint16_t> box(elements);
    for (size_t index = 0; index < elements; index++) {
        uint64_t address = map.address, rest = index;
        bool inside = true;
        for (int axis = 0; axis < map.rank; rest /= map.box[axis++]) {
            uint64_t coordinate = int64_t{corner[axis]} + rest % map.box[axis];
            inside &= coordinate < map.sizes[axis];
            address += coordinate * map.strides[axis];
        }
        if (!inside) continue;
        const uint8_t *element = memory.find(address, 2);
        if (!element) fail(Cause::ILLEGAL_ADDRESS, "a tensor's element at %#lx is outside global memory", address);
        memcpy(&box[index], element, 2);
    }
    return box;
}

static Effect *copyTensor(Statement &s) {
    for (Word modifier : {"async", "tensor", "shared::cluster", "global", "mbarrier::complete_tx::bytes"})
        s.choice({modifier});
    int rank = 1 + s.choice({"1d", "2d", "3d", "4d", "5d"});
    Address to = s.address(Space::SHARED);
    s.require(s.takeMark("["));
    Slot mapAddress = s.source(U64);
    Slots corner = s.sources(U32);
    s.require(s.takeMark("]") && corner.count == rank);
    Address counter = s.address(Space::SHARED);
    Value receivers = s.has("multicast::cluster") ? s.number() : 0;
    return effect([=](Warp &warp, Mask lanes) {
        FOR_LANES(lane, lanes) {
            Value place = warp[mapAddress][lane], start = to.in(warp, lane);
            if (place >> 56 == Value(Space::LOCAL)) fail(Cause::ILLEGAL_ADDRESS, "the tensor map is in local memory");
            TensorMap map;
            memcpy(&map, warp.locate(lane, Space::GENERIC, place, 64), sizeof map);
            if (map.mark != TensorMap::ENCODED || map.rank != rank)
                fail(Cause::ILLEGAL_INSTRUCTION, "there is no tensor map of rank %d", rank);
            int32_t coordinates[TensorMap::MAX_RANK];
            for (int axis = 0; axis < rank; axis++) coordinates[axis] = warp[corner[axis]][lane];
            std::vector<uint16_t> box = readBox(warp.block.global, map, coordinates);
            to.locate(warp, lane, 128);
            for (Block &block : *warp.block.cluster) {
                size_t number = &block - warp.block.cluster->data();
                if (receivers ? !(receivers >> number & 1) : &block != &warp.block) continue;
                Mbarrier &barrier = mbarrierAt(block, counter.in(warp, lane));
                for (size_t index = 0; index < box.size(); index++) {
                    uint8_t *own = warp.locate(lane, Space::SHARED, swizzled(start + 2 * index), 2);
                    barrier.pending.emplace_back(&block.shared[own - warp.block.shared.data()], box[index]);
                    fillWithGarbage(barrier.pending.back().first, 2);
                }
                count(barrier, 0, -2 * int(box.size()));
            }
        }
    });
}

/** Only one meeting is modelled in each run of a cluster. */
static Effect *clusterBarrier(Statement &s) {
    s.has("relaxed");
    s.choice({"aligned"});
    if (s.choice({"arrive", "wait"}) == 0) return effect([](Warp &warp, Mask) { warp.block.lateWarps--; });
    return effect([](Warp &warp, Mask) {
        for (Block &block : *warp.block.cluster) warp.suspended |= block.lateWarps > 0;
    });
}

Effect *decodeMbarrier(Statement &s) {
    if (s.name == "mbarrier") return mbarrier(s);
    if (s.name == "cp" && s.has("bulk")) return copyTensor(s);
    if (s.name == "barrier" && s.has("cluster")) return clusterBarrier(s);
    if (s.name != "mapa") return nullptr;
    s.choice({"shared::cluster"});
    s.choice({"u32"});
    Slot d = s.result(), address = s.source(U32), rank = s.source(U32);
    return lanewise(d, address, rank, rank, [](Value x, Value n, Value) { return x + ((n + 1) << RANK_SHIFT); });
}
