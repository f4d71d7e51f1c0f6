#include "statement.h"

bool parseType(Word word, Type &type) {
    if (word == "pred") {
        type = PREDICATE;
        return true;
    }
    type.parts = word.ends_with("x2") ? 2 : 1;
    if (type.parts == 2) word.remove_suffix(2);
    size_t letters = word.starts_with("bf") ? 2 : 1, kind = Word("busf").find(word.substr(0, 1));
    Word width = word.substr(std::min(letters, word.size()));
    type.bits = width == "8" ? 8 : width == "16" ? 16 : width == "32" ? 32 : width == "64" ? 64 : 0;
    if (!type.bits || kind == Word::npos) return false;
    type.kind = letters == 2 ? Type::BRAIN_FLOAT : Type::Kind(kind);
    return true;
}

Value parseLiteral(Tokens &tokens, Type type) {
    bool negative = tokens.take("-");
    Word word = tokens.next();
    if (word.empty() || !isdigit(word[0])) refuse("not a number:", word);
    char form = word.size() > 2 ? tolower(word[1]) : 0, *end;
    bool isFloat = form == 'f' || form == 'd';
    Value value = isFloat ? strtoull(&word[2], &end, 16) : strtoull(word.data(), &end, 0);
    if (end + (*end == 'U') != word.data() + word.size() || (isFloat && negative)) refuse("unsupported literal", word);
    Type written = form == 'f' ? F32 : F64;
    if (isFloat && type.isFloat() && type.bits != written.bits) return floatBits(type, floatValue(written, value));
    return negative ? -value : value;
}

Statement::Statement(Word opcode, Tokens &tokens, Names &names, Instruction &instruction, int architecture)
    : name(opcode.substr(0, opcode.find('.'))), names(names), instruction(instruction), architecture(architecture),
      opcode(opcode), tokens(tokens) {
    for (Word rest = opcode.substr(name.size()); !rest.empty(); rest.remove_prefix(1 + modifiers.back().size())) {
        modifiers.push_back(rest.substr(1, rest.find('.', 1) - 1));
    }
}

bool Statement::has(Word modifier) {
    for (auto each = modifiers.begin(); each != modifiers.end(); ++each) {
        if (*each != modifier) continue;
        modifiers.erase(each);
        return true;
    }
    return false;
}

int Statement::oneOf(std::initializer_list<Word> choices) {
    for (const Word &each : choices) {
        if (has(each)) return &each - choices.begin();
    }
    return -1;
}

int Statement::choice(std::initializer_list<Word> choices) {
    int chosen = oneOf(choices);
    require(chosen >= 0);
    return chosen;
}

void Statement::require(bool condition) const {
    if (!condition) refuse("the double does not know the instruction", opcode);
}

bool Statement::isFloat() const {
    Type type;
    return !modifiers.empty() && parseType(modifiers.back(), type) && type.isFloat();
}

Type Statement::type() {
    Type type;
    for (Word modifier : modifiers) {
        if (parseType(modifier, type) && has(modifier)) return type;
    }
    refuse("no known type in", opcode);
}

Space Statement::space() {
    constexpr Space SPACES[] = {Space::GENERIC, Space::GLOBAL,    Space::GLOBAL,    Space::SHARED,   Space::SHARED,
                                Space::LOCAL,   Space::PARAMETER, Space::PARAMETER, Space::PARAMETER};
    return SPACES[1 +
                  oneOf({"global", "const", "shared", "shared::cta", "local", "param", "param::entry", "param::func"})];
}

Rounding Statement::rounding() { return Rounding(std::max(0, oneOf({"rn", "rz", "rm", "rp"}))); }

Word Statement::word() {
    tokens.take(",");
    return tokens.next();
}

Slot Statement::result() {
    Word written = word();
    return written == "_" ? names.fresh() : names.find(written).slot;
}

Slot Statement::secondResult() { return tokens.take("|") ? result() : names.fresh(); }

Slot Statement::source(Type type) {
    tokens.take(",");
    Word ahead = tokens.peek();
    bool isLiteral = ahead == "-" || (!ahead.empty() && isdigit(ahead[0]));
    return isLiteral ? names.literal(parseLiteral(tokens, type)) : names.find(tokens.next()).slot;
}

bool Statement::takeMark(Word mark) {
    tokens.take(",");
    return tokens.take(mark);
}

template <class Element> static Slots list(Statement &statement, Element element) {
    Slots slots;
    bool braced = statement.takeMark("{");
    do {
        statement.require(slots.count < int(std::size(slots.at)));
        slots.at[slots.count++] = element();
    } while (braced && !statement.takeMark("}"));
    return slots;
}

Slots Statement::results() {
    return list(*this, [&] { return result(); });
}

Slots Statement::sources(Type type) {
    return list(*this, [&] { return source(type); });
}

Value Statement::number() {
    tokens.take(",");
    return parseLiteral(tokens, U64);
}

Address Statement::address(Space space) {
    require(takeMark("["));
    Word base = tokens.next();
    // The parameters of a call lie in the thread's local memory.
    if (Variable *variable = names.variable(base)) space = variable->space;
    Names::Register found =
        !base.empty() && isdigit(base[0]) ? Names::Register{names.literal(atol(base.data())), 64} : names.find(base);
    Value offset = tokens.take("+") ? parseLiteral(tokens, U64) : 0;
    tokens.expect("]");
    return {space, found.slot, offset, ~Value{0} >> (64 - found.bits)};
}

void Statement::finish() { require(modifiers.empty() && tokens.take(";")); }
