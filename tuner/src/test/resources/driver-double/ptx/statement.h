// One instruction as written. A decoder takes its modifiers and operands, and whatever is left makes the load fail.
#pragma once
#include "floats.h"
#include "names.h"
#include "warp.h"

struct Address {
    Space space;
    Slot base;
    Value offset, mask;

    Value in(Warp &warp, int lane) const { return (warp[base][lane] + offset) & mask; }

    uint8_t *locate(Warp &warp, int lane, size_t bytes) const {
        return warp.locate(lane, space, in(warp, lane), bytes);
    }
};

/** The slots of a vector operand, or the one of a scalar. */
struct Slots {
    Slot at[8];
    int count = 0;

    Slot operator[](int index) const { return at[index]; }
};

/** False if the word, without its dot, is no type. */
bool parseType(Word word, Type &type);

/** A literal with its sign, as bits of a type. */
Value parseLiteral(Tokens &tokens, Type type);

class Statement {
  public:
    Statement(Word opcode, Tokens &tokens, Names &names, Instruction &instruction, int architecture);

    Word name;
    Names &names;
    Instruction &instruction;
    /** The module's target, such as 90. */
    int architecture;
    /** Where a branch goes. */
    Word label;

    bool has(Word modifier);
    /** The position of the first of the modifiers that the instruction has, or -1. */
    int oneOf(std::initializer_list<Word> modifiers);
    /** Like oneOf, where one is needed. */
    int choice(std::initializer_list<Word> modifiers);
    void require(bool condition) const;
    /** Whether the last type is a float's. */
    bool isFloat() const;
    /** Takes the first type that is left. */
    Type type();
    Space space();
    Rounding rounding();

    // Each of these takes the next operand.
    Slot result();
    /** The predicate after a bar, as in d|p. It is a slot that nothing reads if there is none. */
    Slot secondResult();
    Slot source(Type type);
    Slots results();
    Slots sources(Type type);
    Value number();
    Address address(Space space);
    Word word();

    bool hasOperand() const { return tokens.peek() != ";"; }
    bool takeMark(Word mark);
    void finish();

  private:
    Word opcode;
    Tokens &tokens;
    std::vector<Word> modifiers;
};

// Each decodes the instructions of one chapter, and returns null for any other.
Effect *decodeInteger(Statement &statement);
Effect *decodeBits(Statement &statement);
Effect *decodeFloat(Statement &statement);
Effect *decodeComparison(Statement &statement);
Effect *decodeConversion(Statement &statement);
Effect *decodeAccess(Statement &statement);
Effect *decodeAtomic(Statement &statement);
Effect *decodeMbarrier(Statement &statement);
Effect *decodeAsyncCopy(Statement &statement);
Effect *decodeCollective(Statement &statement);
Effect *decodeMatrix(Statement &statement);
Effect *decodeCall(Statement &statement);
/** True for an instruction that only directs the flow or orders memory. */
bool decodeControl(Statement &statement);
