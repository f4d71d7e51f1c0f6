// Reads a module's directives and declarations, and hands each instruction to the decoders.
#include "statement.h"

namespace {

class Parser {
  public:
    Parser(const char *text, Memory &memory) : tokens(text), memory(memory) {}

    Tokens tokens;
    Program program;

    void module() {
        tokens.expect(".version");
        tokens.next();
        tokens.expect(".target");
        Word target = tokens.next();
        if (!target.starts_with("sm_")) refuse("unknown target", target);
        program.architecture = atoi(target.data() + 3);
        program.exactArchitecture = target.ends_with('a');
        tokens.expect(".address_size");
        tokens.expect("64");
        while (!tokens.peek().empty()) topLevel();
    }

  private:
    Memory &memory;
    std::vector<Variable> variables;

    void topLevel() {
        bool external = tokens.take(".extern");
        if (!tokens.take(".visible")) tokens.take(".weak");
        Word directive = tokens.next();
        if (directive == ".entry") {
            entry();
        } else if (directive == ".func" && external) {
            while (!tokens.peek().empty() && tokens.next() != ";") {
            }
        } else if (directive == ".shared") {
            variables.push_back(variable(Space::SHARED));
            variables.back().dynamic = external;
            tokens.expect(";");
        } else if ((directive == ".global" || directive == ".const") && !external) {
            global();
        } else {
            refuse("the double does not know the directive", directive);
        }
    }

    Type type() {
        Type type;
        Word word = tokens.next();
        if (!word.starts_with('.') || !parseType(word.substr(1), type)) refuse("unknown type", word);
        return type;
    }

    // [.align N] TYPE [.ptr [SPACE] [.align N]] NAME ['[' [N] ']']
    Variable variable(Space space, Type *element = nullptr) {
        size_t alignment = tokens.take(".align") ? parseLiteral(tokens, U64) : 0;
        Type declared = type();
        if (element) *element = declared;
        if (tokens.take(".ptr")) {
            tokens.take(".global");
            if (tokens.take(".align")) tokens.next();
        }
        Variable variable{tokens.next(), space, size_t(declared.bytes()), alignment ? alignment : declared.bytes()};
        if (tokens.take("[")) {
            variable.bytes *= tokens.peek() == "]" ? 0 : parseLiteral(tokens, U64);
            tokens.expect("]");
        }
        return variable;
    }

    void global() {
        Type element;
        Variable declared = variable(Space::GLOBAL, &element);
        declared.address = Memory::reserve(declared.bytes);
        memory.map(declared.address, declared.bytes);
        program.globals.push_back(declared.address);
        memset(memory.find(declared.address, declared.bytes), 0, declared.bytes);
        if (tokens.take("=")) {
            bool braced = tokens.take("{");
            Value address = declared.address;
            do {
                Value value = parseLiteral(tokens, element);
                uint8_t *place = memory.find(address, element.bytes());
                if (!place) refuse("too many values for", declared.name);
                memcpy(place, &value, element.bytes());
                address += element.bytes();
            } while (tokens.take(","));
            if (braced) tokens.expect("}");
        }
        tokens.expect(";");
        variables.push_back(declared);
    }

    void entry() {
        Kernel &kernel = program.kernels.emplace_back();
        kernel.name = tokens.next();
        Names names(kernel, variables);
        tokens.expect("(");
        for (; tokens.take(".param"); tokens.take(",")) names.declare(variable(Space::PARAMETER));
        tokens.expect(")");
        while (!tokens.take("{")) tuning(kernel);
        body(kernel, names);
        names.finish();
        rankInstructions(kernel.instructions);
    }

    void tuning(Kernel &kernel) {
        Word directive = tokens.next();
        if (directive == ".explicitcluster") return;
        unsigned sizes[3] = {1, 1, 1}, count = 0;
        do sizes[count++] = parseLiteral(tokens, U32);
        while (count < 3 && tokens.take(","));
        if (directive == ".maxntid" || directive == ".reqntid") {
            kernel.maxThreads = sizes[0] * sizes[1] * sizes[2];
            if (directive == ".reqntid") memcpy(kernel.requiredBlock, sizes, sizeof sizes);
        } else if (directive == ".reqnctapercluster" && sizes[1] * sizes[2] == 1) {
            kernel.cluster = sizes[0];
        } else if (directive != ".minnctapersm" && directive != ".maxnreg") {
            refuse("the double does not know the directive", directive);
        }
    }

    void body(Kernel &kernel, Names &names) {
        std::map<Word, int> labels;
        std::map<Word, std::vector<Word>> tables;
        std::vector<Word> destinations;
        for (int depth = 1; depth > 0;) {
            Word word = tokens.next();
            if (word == "{") {
                depth++;
                names.openScope();
            } else if (word == "}") {
                if (--depth) names.closeScope();
            } else if (word.starts_with('.')) {
                declaration(word, names);
            } else if (tokens.take(":")) {
                labels[word] = kernel.instructions.size();
                if (tokens.take(".branchtargets")) tables[word] = branchTargets();
            } else if (word == "brx.idx") {
                Slot index = names.find(tokens.next()).slot;
                tokens.expect(",");
                indexedBranch(index, tables[tokens.next()], names, kernel.instructions, destinations);
                tokens.expect(";");
            } else {
                destinations.push_back(instruction(word, names, kernel.instructions.emplace_back()));
            }
        }
        for (size_t index = 0; index < destinations.size(); index++) {
            if (kernel.instructions[index].flow != Instruction::BRANCH) continue;
            if (!labels.count(destinations[index])) refuse("unknown label", destinations[index]);
            kernel.instructions[index].target = labels[destinations[index]];
        }
        kernel.instructions.emplace_back().flow = Instruction::EXIT;
    }

    std::vector<Word> branchTargets() {
        std::vector<Word> targets;
        do targets.push_back(tokens.next());
        while (tokens.take(","));
        tokens.expect(";");
        return targets;
    }

    /** Becomes a test and a branch for each target, and then a fault for an index past the last. */
    void indexedBranch(Slot index, const std::vector<Word> &targets, Names &names, std::vector<Instruction> &code,
                       std::vector<Word> &destinations) {
        auto append = [&](Effect *effect, Word destination) -> Instruction & {
            destinations.push_back(destination);
            return code.emplace_back(Instruction{.effect = std::unique_ptr<Effect>(effect), .line = tokens.line});
        };
        Slot chosen = names.fresh();
        for (size_t number = 0; number < targets.size(); number++) {
            append(lanewise(chosen, index, index, index, [=](Value x, Value, Value) { return uint32_t(x) == number; }),
                   "");
            Instruction &branch = append(nullptr, targets[number]);
            branch.flow = Instruction::BRANCH;
            branch.guard = chosen;
        }
        append(effect([](Warp &, Mask) { fail(Cause::ILLEGAL_INSTRUCTION, "brx.idx has no such target"); }), "").flow =
            Instruction::EXIT;
    }

    void declaration(Word directive, Names &names) {
        if (directive == ".reg") {
            Type declared = type();
            do {
                Word name = tokens.next();
                long count = tokens.take("<") ? parseLiteral(tokens, U64) : 0;
                if (count) tokens.expect(">");
                names.declareRegisters(name, declared.bits * declared.parts, count);
            } while (tokens.take(","));
        } else if (directive == ".shared") {
            names.declare(variable(Space::SHARED));
        } else if (directive == ".local" || directive == ".param") {
            names.declare(variable(Space::LOCAL));
        } else if (directive == ".pragma") {
            tokens.next();
        } else {
            refuse("the double does not know the directive", directive);
        }
        tokens.expect(";");
    }

    /** Returns the label that the instruction names, if any. */
    Word instruction(Word first, Names &names, Instruction &instruction) {
        instruction.line = tokens.line;
        if (first == "@") {
            instruction.guardNegated = tokens.take("!");
            instruction.guard = names.find(tokens.next()).slot;
            first = tokens.next();
        }
        if (first.starts_with("wgmma") && !program.exactArchitecture) refuse("only sm_90a has", first);
        Statement statement(first, tokens, names, instruction, program.architecture);
        for (auto decode :
             {decodeAccess, decodeComparison, decodeConversion, decodeAtomic, decodeMbarrier, decodeAsyncCopy,
              decodeCollective, decodeMatrix, decodeCall, decodeBits,
              statement.isFloat() ? decodeFloat : decodeInteger}) {
            if (!instruction.effect) instruction.effect.reset(decode(statement));
        }
        statement.require(instruction.effect || decodeControl(statement));
        statement.finish();
        return statement.label;
    }
};

} // namespace

Program parsePtx(const char *text, Memory &memory) {
    Parser parser(text, memory);
    try {
        parser.module();
    } catch (const Fault &fault) {
        fail(fault.cause, "PTX line %d: %s", parser.tokens.line, fault.reason.c_str());
    }
    return std::move(parser.program);
}
