// A decoded module. Registers, literals and special registers are all slots, so an operand is only a number.
#pragma once
#include <memory>
#include <string>
#include <vector>

#include "../device/memory.h"
#include "type.h"

struct Warp;

/** A bit for each lane of a warp. */
using Mask = uint32_t;
using Slot = int;
constexpr Slot NO_SLOT = -1;

enum class Space { GENERIC, GLOBAL, SHARED, LOCAL, PARAMETER };

/** The lowest address in the shared, local and parameter spaces, so that null is in none of them. */
constexpr Value SPACE_START = 1024;

/** Where a space appears among generic addresses. */
constexpr Value windowOf(Space space) { return space <= Space::GLOBAL ? 0 : Value(space) << 56; }

struct Effect {
    virtual void apply(Warp &warp, Mask lanes) const = 0;
    virtual ~Effect() = default;
};

struct Instruction {
    enum Flow { NEXT, BRANCH, EXIT, BARRIER };

    std::unique_ptr<Effect> effect;
    Flow flow = NEXT;
    Slot guard = NO_SLOT;
    bool guardNegated = false;
    /** Holds the mask of the lanes that must all be here before any goes on. */
    Slot members = NO_SLOT;
    /** A branch's destination, or a barrier's number. */
    int target = 0;
    /** Of lanes that have diverged, those at the lowest rank run first. */
    int rank = 0;
    int line = 0;
};

struct Kernel {
    struct Parameter {
        size_t offset, bytes;
    };

    struct Literal {
        Slot slot;
        Value value;
    };

    struct Special {
        Slot slot;
        /** An index into SPECIAL_REGISTERS. */
        int which;
    };

    std::string name;
    std::vector<Instruction> instructions;
    std::vector<Parameter> parameters;
    std::vector<Literal> literals;
    std::vector<Special> specials;
    int slots = 0;
    size_t parameterBytes = 0, sharedBytes = 0, localBytes = 0;
    /** Where dynamic shared memory starts, which its alignment may put past the static. */
    size_t dynamicOffset = 0;
    /** From .maxntid and .reqntid, or zeros. */
    unsigned maxThreads = 0, requiredBlock[3] = {};
    /** From .reqnctapercluster, along x. */
    unsigned cluster = 1;
};

constexpr const char *SPECIAL_REGISTERS[] = {
    "%tid.x",   "%tid.y",   "%tid.z",    "%ntid.x",   "%ntid.y",   "%ntid.z", "%ctaid.x",
    "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z", "%laneid", "%warpid",
};

struct Program {
    /** Such as 90. */
    int architecture = 0;
    /** A target such as sm_90a, which no later device runs. */
    bool exactArchitecture = false;
    std::vector<Kernel> kernels;
    /** The addresses of the module's variables. */
    std::vector<uint64_t> globals;
};

/** Decodes a module, and puts its variables into the memory. */
Program parsePtx(const char *text, Memory &memory);

/** Gives each instruction its rank. */
void rankInstructions(std::vector<Instruction> &instructions);

struct Geometry {
    unsigned grid[3], block[3];
    size_t dynamicSharedBytes;

    uint64_t threads() const { return uint64_t{block[0]} * block[1] * block[2]; }
};

/** Runs every block, and returns how many instructions the warps issued. */
uint64_t runGrid(const Kernel &kernel, const Geometry &geometry, std::vector<uint8_t> parameters, Memory &memory);
