// mma, wgmma, ldmatrix and stmatrix. All of their fragments are built of 8 x 8 tiles, in which lane 4r + q holds
// columns 2q and 2q + 1 of row r.
#include <algorithm>
#include <cmath>

#include "../device/tensor_map.h"
#include "statement.h"

static void takeWholeWarp(Statement &s) {
    s.choice({"sync"});
    s.choice({"aligned"});
    s.instruction.members = s.names.literal(~Mask{0});
}

static void requireWholeWarp(Mask lanes) {
    if (~lanes) fail(Cause::ILLEGAL_INSTRUCTION, "a matrix instruction has only the lanes %#x", lanes);
}

/** An element of a fragment's tile. A tile of 16-bit elements is one register, and one of f32 is two. */
static double tileElement(Warp &warp, const Slots &fragment, Type type, int tile, int row, int column) {
    int lane = 4 * row + column / 2, odd = column % 2;
    return floatValue(type,
                      type.bits == 16 ? warp[fragment[tile]][lane] >> 16 * odd : warp[fragment[2 * tile + odd]][lane]);
}

/** The exponent with which a type encodes a finite value. */
static int encodedExponent(Type type, double value) {
    bool isHalf = type.kind == Type::FLOAT && type.bits == 16;
    return value == 0 ? -126 : std::max(std::ilogb(value), isHalf ? -14 : -126);
}

/** How a tensor core adds. No manual says, so this follows published measurements. */
struct Adder {
    Type factor, sum;
    /** The products that it adds at once, and the bits that each term keeps below the largest exponent. */
    int group, fractionBits;

    double add(double addend, const double *left, const double *right) const {
        double plain = addend;
        for (int k = 0; k < group; k++) plain += left[k] * right[k];
        if (!std::isfinite(plain)) return plain;
        int top = encodedExponent(sum, addend);
        for (int k = 0; k < group; k++)
            top = std::max(top, encodedExponent(factor, left[k]) + encodedExponent(factor, right[k]));
        double unit = std::ldexp(1, top - fractionBits);
        auto units = int64_t(addend / unit);
        for (int k = 0; k < group; k++) units += int64_t(left[k] * right[k] / unit);
        double exact = units * unit;
        bool truncates = sum.bits == 32 && std::abs(exact) < 0x1p128;
        return floatValue(sum, floatBits(sum, exact, truncates ? Rounding::ZERO : Rounding::NEAREST));
    }
};

static Effect *multiplyAccumulate(Statement &s) {
    takeWholeWarp(s);
    int depth = s.choice({"m16n8k8", "m16n8k16"}) ? 16 : 8;
    s.choice({"row"});
    s.choice({"col"});
    Type result = s.type(), left = s.type(), right = s.type(), addend = s.type();
    Slots d = s.results(), a = s.sources(left), b = s.sources(right), c = s.sources(addend);
    s.require(left.isFloat() && left.bits == 16 && right.kind == left.kind && right.bits == 16);
    s.require(a.count == depth / 4 && b.count == depth / 8 && c.count == addend.bits / 8 && d.count == result.bits / 8);
    Adder adder = s.architecture < 90 ? Adder{left, result, 8, 24} : Adder{left, result, depth, 25};
    return effect([=](Warp &warp, Mask lanes) {
        requireWholeWarp(lanes);
        // A's tiles go down and then across. Those of B hold its transpose.
        double rows[16][16], columns[8][16], sums[16][8];
        for (int k = 0; k < depth; k++) {
            for (int m = 0; m < 16; m++) rows[m][k] = tileElement(warp, a, left, k / 8 * 2 + m / 8, m % 8, k % 8);
            for (int n = 0; n < 8; n++) columns[n][k] = tileElement(warp, b, right, k / 8, n, k % 8);
        }
        for (int m = 0; m < 16; m++) {
            for (int n = 0; n < 8; n++) {
                double sum = tileElement(warp, c, addend, m / 8, m % 8, n);
                for (int k = 0; k < depth; k += adder.group) sum = adder.add(sum, rows[m] + k, columns[n] + k);
                sums[m][n] = sum;
            }
        }
        for (int lane = 0; lane < WARP_SIZE; lane++) {
            for (int tile = 0; tile < 2; tile++) {
                const double *pair = &sums[8 * tile + lane / 4][lane % 4 * 2];
                Value even = floatBits(result, pair[0]), odd = floatBits(result, pair[1]);
                if (result.bits == 16) {
                    warp[d[tile]][lane] = odd << 16 | even;
                } else {
                    warp[d[2 * tile]][lane] = even;
                    warp[d[2 * tile + 1]][lane] = odd;
                }
            }
        }
    });
}

/** The 16 elements along K of one row of A or one column of B, in the shared memory that a descriptor describes. */
static void readLine(Warp &warp, Value descriptor, Type type, bool transposed, int outer, double *elements) {
    if (descriptor >> 46 != 1 << 16) fail(Cause::ILLEGAL_INSTRUCTION, "the double knows only the 128-byte swizzle");
    auto bytes = [&](int bit) { return (descriptor >> bit & 0x3FFF) << 4; };
    Value start = bytes(0), leading = bytes(16), stride = bytes(32);
    for (int k = 0; k < 16; k++) {
        Value offset = transposed ? outer / 64 * leading + outer % 64 * 2 + k / 8 * stride + k % 8 * 128
                                  : outer / 8 * stride + outer % 8 * 128 + k * 2;
        uint16_t bits;
        memcpy(&bits, warp.locate(0, Space::SHARED, swizzled(start + offset), 2), 2);
        elements[k] = floatValue(type, bits);
    }
}

/** Each warp computes its 16 rows at once, so fences and waits have nothing to do. */
static Effect *warpgroupMultiply(Statement &s) {
    takeWholeWarp(s);
    if (s.has("fence") || s.has("commit_group") || (s.has("wait_group") && s.number() < 8))
        return effect([](Warp &, Mask lanes) { requireWholeWarp(lanes); });
    s.choice({"mma_async"});
    int columns = 64 << s.choice({"m64n64k16", "m64n128k16", "m64n256k16"});
    Type sum = s.type(), left = s.type(), right = s.type();
    std::vector<Slot> d;
    for (s.require(s.takeMark("{")); !s.takeMark("}");) d.push_back(s.result());
    Slot a = s.source(U64), b = s.source(U64);
    for (int scale = 0; scale < 3; scale++) s.require(s.number() == 1);
    bool transposesA = s.number(), transposesB = s.number();
    s.require(sum.bits == 32 && left.bits == 16 && right.kind == left.kind && int(d.size()) == columns / 2);
    return effect([=, adder = Adder{left, sum, 16, 25}](Warp &warp, Mask lanes) {
        requireWholeWarp(lanes);
        double rows[16][16], column[16];
        for (int m = 0; m < 16; m++) readLine(warp, warp[a][0], left, transposesA, warp.index % 4 * 16 + m, rows[m]);
        for (int n = 0; n < columns; n++) {
            readLine(warp, warp[b][0], right, transposesB, n, column);
            for (int m = 0; m < 16; m++) {
                Value &held = warp[d[n / 8 * 4 + m / 8 * 2 + n % 2]][m % 8 * 4 + n % 8 / 2];
                held = floatBits(sum, adder.add(floatValue(sum, held), rows[m], column));
            }
        }
    });
}

static Effect *transferTiles(Statement &s, bool loads) {
    takeWholeWarp(s);
    s.choice({"m8n8"});
    s.choice({"b16"});
    int tiles = 1 << s.choice({"x1", "x2", "x4"});
    bool transposes = s.has("trans");
    Slots fragment = loads ? s.results() : Slots{};
    Address address = s.address(s.space());
    if (!loads) fragment = s.sources(U32);
    s.require(fragment.count == tiles && (address.space == Space::SHARED || address.space == Space::GENERIC));
    return effect([=](Warp &warp, Mask lanes) {
        requireWholeWarp(lanes);
        uint8_t *rows[WARP_SIZE];
        for (int lane = 0; lane < 8 * tiles; lane++) {
            Value start = address.in(warp, lane);
            if (address.space == Space::GENERIC && (start ^ windowOf(Space::SHARED)) >> 56) {
                fail(Cause::ILLEGAL_ADDRESS, "lane %d: the row at %#lx is outside shared memory", lane, start);
            }
            rows[lane] = address.locate(warp, lane, 16);
        }
        for (int tile = 0; tile < tiles; tile++) {
            for (int element = 0; element < 64; element++) {
                int row = element / 8, column = element % 8;
                uint8_t *inMemory = transposes ? rows[8 * tile + column] + 2 * row : rows[8 * tile + row] + 2 * column;
                uint8_t *inRegister =
                    reinterpret_cast<uint8_t *>(&warp[fragment[tile]][element / 2]) + 2 * (element % 2);
                memcpy(loads ? inRegister : inMemory, loads ? inMemory : inRegister, 2);
            }
        }
    });
}

Effect *decodeMatrix(Statement &s) {
    if (s.name == "mma") return multiplyAccumulate(s);
    if (s.name == "wgmma") return warpgroupMultiply(s);
    if (s.name == "ldmatrix" || s.name == "stmatrix") return transferTiles(s, s.name == "ldmatrix");
    return nullptr;
}
