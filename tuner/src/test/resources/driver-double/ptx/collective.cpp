// Shuffles and votes.
#include "statement.h"

static Effect *shuffle(Statement &s) {
    enum Mode { UP, DOWN, BUTTERFLY, INDEX };
    s.choice({"sync"});
    s.choice({"b32"});
    int mode = s.choice({"up", "down", "bfly", "idx"});
    Slot d = s.result(), p = s.secondResult(), a = s.source(U32), b = s.source(U32), c = s.source(U32);
    Slot members = s.instruction.members = s.source(U32);
    return effect([=](Warp &warp, Mask lanes) {
        Value before[WARP_SIZE];
        memcpy(before, warp[a], sizeof before);
        FOR_LANES(lane, lanes) {
            int own = lane, operand = warp[b][lane] & 31, clamp = warp[c][lane] & 31, segment = warp[c][lane] >> 8 & 31;
            int first = own & segment, bound = first | (clamp & ~segment);
            int other = mode == UP          ? own - operand
                        : mode == DOWN      ? own + operand
                        : mode == BUTTERFLY ? own ^ operand
                                            : first | (operand & ~segment);
            bool inRange = mode == UP ? other >= bound : other <= bound;
            if (!inRange) other = own;
            warp[d][lane] = (lanes & warp[members][lane]) >> other & 1 ? before[other] : GARBAGE;
            warp[p][lane] = inRange;
        }
    });
}

static Effect *vote(Statement &s) {
    enum Mode { ALL, ANY, UNIFORM, BALLOT };
    s.choice({"sync"});
    int mode = s.choice({"all", "any", "uni", "ballot"});
    s.type();
    Slot d = s.result(), a = s.source(PREDICATE), members = s.instruction.members = s.source(U32);
    return effect([=](Warp &warp, Mask lanes) {
        Mask set = 0;
        FOR_LANES(lane, lanes) set |= Mask(warp[a][lane] & 1) << lane;
        FOR_LANES(lane, lanes) {
            Mask voters = lanes & warp[members][lane], ayes = set & voters;
            warp[d][lane] = mode == BALLOT ? ayes
                            : mode == ANY  ? ayes != 0
                                           : ayes == voters || (mode == UNIFORM && !ayes);
        }
    });
}

static Effect *elect(Statement &s) {
    s.choice({"sync"});
    Slot leader = s.result(), chosen = s.secondResult();
    s.instruction.members = s.source(U32);
    return effect([=](Warp &warp, Mask lanes) {
        FOR_LANES(lane, lanes) {
            warp[leader][lane] = __builtin_ctz(lanes);
            warp[chosen][lane] = lane == warp[leader][lane];
        }
    });
}

Effect *decodeCollective(Statement &s) {
    if (s.name == "elect") return elect(s);
    if (s.name == "shfl") return shuffle(s);
    if (s.name == "vote") return vote(s);
    if (s.name != "activemask") return nullptr;
    s.choice({"b32"});
    return effect([d = s.result()](Warp &warp, Mask lanes) {
        FOR_LANES(lane, lanes) warp[d][lane] = lanes;
    });
}
