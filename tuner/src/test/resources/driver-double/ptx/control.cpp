// Branches, barriers and fences. One thread runs at a time, so a fence has nothing to do.
#include "statement.h"

bool decodeControl(Statement &s) {
    Instruction &instruction = s.instruction;
    if (s.name == "bra") {
        s.has("uni");
        instruction.flow = Instruction::BRANCH;
        s.label = s.word();
    } else if (s.name == "ret" || s.name == "exit") {
        instruction.flow = Instruction::EXIT;
    } else if (s.name == "trap") {
        instruction.effect.reset(effect([](Warp &, Mask) { fail(Cause::TRAP, "the kernel trapped"); }));
    } else if (s.name == "bar" || s.name == "barrier") {
        s.choice({"sync"});
        if (s.has("warp")) {
            instruction.members = s.source(U32);
        } else {
            s.has("cta");
            s.has("aligned");
            instruction.flow = Instruction::BARRIER;
            instruction.target = s.number();
        }
    } else if (s.name == "fence" && s.has("proxy")) {
        s.require(s.has("async") && s.has("shared::cta"));
    } else if (s.name == "membar" || s.name == "fence") {
        s.has("mbarrier_init");
        s.oneOf({"sc", "acq_rel", "acquire", "release"});
        s.choice({"cta", "cluster", "gl", "gpu", "sys"});
    } else {
        return false;
    }
    return true;
}
