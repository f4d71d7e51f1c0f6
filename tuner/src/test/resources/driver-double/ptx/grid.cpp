// Runs clusters of blocks one after another, and each of their warps in turn until it must wait.
#include <algorithm>
#include <array>

#include "../device/fault.h"
#include "warp.h"

namespace {

class GridRun {
  public:
    GridRun(const Kernel &kernel, const Geometry &geometry, Block &block)
        : kernel(kernel), geometry(geometry), block(block) {
        for (uint64_t first = 0; first < geometry.threads(); first += WARP_SIZE) {
            Warp warp{block, std::vector<Value>(size_t(kernel.slots) * WARP_SIZE, GARBAGE), kernel.localBytes,
                      std::vector<uint8_t>(kernel.localBytes * WARP_SIZE)};
            for (auto literal : kernel.literals) std::fill_n(warp[literal.slot], WARP_SIZE, literal.value);
            warps.push_back(std::move(warp));
        }
    }

    uint64_t issued = 0;

    void begin(unsigned x, unsigned y, unsigned z) {
        place = {x, y, z};
        fillWithGarbage(block.shared.data(), block.shared.size());
        block.mbarriers.clear();
        block.lateWarps = warps.size();
        block.ended = false;
        for (size_t index = 0; index < warps.size(); index++) start(index, x, y, z);
    }

    /** Gives each warp a turn. False if none could go on. */
    bool step() {
        auto [x, y, z] = place;
        // The order of warps changes from block to block, so that a missing barrier shows whichever way its data flows.
        bool backwards = (x ^ y ^ z) & 1;
        uint64_t before = issued;
        try {
            for (size_t turn = 0; turn < warps.size(); turn++)
                advance(warps[backwards ? warps.size() - 1 - turn : turn]);
            if (std::ranges::none_of(warps, &Warp::suspended)) block.ended = !releaseBarrier();
        } catch (const Fault &fault) {
            fail(fault.cause, "%s, PTX line %d, block (%u, %u, %u), warp %td: %s", kernel.name.c_str(), current->line,
                 x, y, z, running - warps.data(), fault.reason.c_str());
        }
        return issued != before;
    }

  private:
    const Kernel &kernel;
    const Geometry &geometry;
    Block &block;
    std::vector<Warp> warps;
    std::array<unsigned, 3> place = {};
    const Instruction *current = nullptr;
    const Warp *running = nullptr;

    void start(unsigned index, unsigned x, unsigned y, unsigned z) {
        Warp &warp = warps[index];
        warp.index = index;
        const unsigned *size = geometry.block, *grid = geometry.grid;
        warp.alive = ~Mask{0} >> (WARP_SIZE - std::min<uint64_t>(WARP_SIZE, geometry.threads() - index * WARP_SIZE));
        fillWithGarbage(warp.local.data(), warp.local.size());
        FOR_LANES(lane, warp.alive) {
            unsigned thread = index * WARP_SIZE + lane, row = thread / size[0];
            unsigned values[] = {thread % size[0], row % size[1], row / size[1], size[0], size[1], size[2], x, y, z,
                                 grid[0],          grid[1],       grid[2],       lane,    index};
            for (auto special : kernel.specials) warp[special.slot][lane] = values[special.which];
            warp.next[lane] = 0;
            warp.copies[lane].clear();
        }
    }

    /** Runs a warp until each of its lanes has ended or waits at a barrier, or until it is suspended. */
    void advance(Warp &warp) {
        running = &warp;
        Mask stalled = 0;
        warp.suspended = false;
        while (Mask ready = warp.suspended ? 0 : warp.alive & ~warp.atBarrier) {
            if (!(ready & ~stalled))
                fail(Cause::ILLEGAL_INSTRUCTION, "lanes %#x wait for others that never come", stalled);
            int position = -1;
            FOR_LANES(lane, ready & ~stalled) {
                int next = warp.next[lane];
                if (position < 0 || kernel.instructions[next].rank < kernel.instructions[position].rank)
                    position = next;
            }
            Mask together = 0, before = warp.alive;
            FOR_LANES(lane, ready) together |= Mask{warp.next[lane] == position} << lane;
            stalled = (stalled & ~together) | runTogether(warp, together, together == ready, position);
            if (warp.alive != before) stalled = 0;
        }
    }

    /** Runs lanes until they part or might meet others. Returns those that must wait for others where they are. */
    Mask runTogether(Warp &warp, Mask lanes, bool alone, int position) {
        const Instruction *code = kernel.instructions.data();
        while (true) {
            const Instruction &instruction = *(current = code + position);
            Mask active = instruction.guard == NO_SLOT ? lanes : guarded(warp, instruction, lanes);
            if (instruction.members != NO_SLOT && lacksMembers(warp, instruction, active)) {
                moveTo(warp, lanes & ~active, position + 1);
                moveTo(warp, active, position);
                // Lanes that already wait here may be the ones that are lacking.
                FOR_LANES(lane, warp.alive & ~warp.atBarrier & ~active) {
                    if (warp.next[lane] == position) return 0;
                }
                return active;
            }
            if (instruction.effect && active) instruction.effect->apply(warp, active);
            if (warp.suspended) {
                moveTo(warp, lanes, position);
                return 0;
            }
            issued++;
            if (instruction.flow == Instruction::NEXT || !active) {
                position++;
            } else if (instruction.flow == Instruction::BRANCH && active == lanes) {
                position = instruction.target;
            } else {
                moveTo(warp, lanes, position + 1);
                if (instruction.flow == Instruction::BRANCH) moveTo(warp, active, instruction.target);
                if (instruction.flow == Instruction::EXIT) warp.alive &= ~active;
                if (instruction.flow == Instruction::BARRIER) warp.atBarrier |= active;
                return 0;
            }
            if (!alone && code[position].rank != instruction.rank) {
                moveTo(warp, lanes, position);
                return 0;
            }
        }
    }

    static Mask guarded(Warp &warp, const Instruction &instruction, Mask lanes) {
        const Value *guard = warp[instruction.guard];
        Mask set = 0;
        for (int lane = 0; lane < WARP_SIZE; lane++) set |= Mask(guard[lane] & 1) << lane;
        return lanes & (instruction.guardNegated ? ~set : set);
    }

    static bool lacksMembers(Warp &warp, const Instruction &instruction, Mask active) {
        Mask named = 0;
        FOR_LANES(lane, active) {
            Mask members = warp[instruction.members][lane];
            if (!(members >> lane & 1))
                fail(Cause::ILLEGAL_INSTRUCTION, "lane %u is not in its mask %#x", lane, members);
            named |= members;
        }
        return named & warp.alive & ~active;
    }

    static void moveTo(Warp &warp, Mask lanes, int position) {
        FOR_LANES(lane, lanes) warp.next[lane] = position;
    }

    /** False if every thread has ended. One that has counts as having arrived. */
    bool releaseBarrier() {
        int number = -1;
        for (Warp &warp : warps) {
            if (!warp.atBarrier) continue;
            int after = warp.next[__builtin_ctz(warp.atBarrier)];
            running = &warp;
            current = &kernel.instructions[after - 1];
            FOR_LANES(lane, warp.atBarrier) {
                if (warp.next[lane] != after) fail(Cause::ILLEGAL_INSTRUCTION, "the lanes wait at different barriers");
            }
            if (number >= 0 && number != current->target)
                fail(Cause::ILLEGAL_INSTRUCTION, "the warps wait at different barriers");
            number = current->target;
            warp.atBarrier = 0;
        }
        return number >= 0;
    }
};

} // namespace

uint64_t runGrid(const Kernel &kernel, const Geometry &geometry, std::vector<uint8_t> parameters, Memory &memory) {
    size_t sharedBytes =
        geometry.dynamicSharedBytes ? kernel.dynamicOffset + geometry.dynamicSharedBytes : kernel.sharedBytes;
    std::vector<Block> cluster;
    std::vector<GridRun> runs;
    cluster.reserve(kernel.cluster);
    while (cluster.size() < kernel.cluster) {
        cluster.push_back({memory, parameters, std::vector<uint8_t>(sharedBytes), &cluster});
        runs.emplace_back(kernel, geometry, cluster.back());
    }
    for (unsigned z = 0; z < geometry.grid[2]; z++) {
        for (unsigned y = 0; y < geometry.grid[1]; y++) {
            for (unsigned x = 0; x < geometry.grid[0];) {
                for (GridRun &run : runs) run.begin(x++, y, z);
                while (!std::ranges::all_of(cluster, &Block::ended)) {
                    bool moved = false;
                    for (GridRun &run : runs) moved |= run.step();
                    if (!moved) fail(Cause::ILLEGAL_INSTRUCTION, "%s: every warp waits", kernel.name.c_str());
                }
            }
        }
    }
    uint64_t issued = 0;
    for (const GridRun &run : runs) issued += run.issued;
    return issued;
}
