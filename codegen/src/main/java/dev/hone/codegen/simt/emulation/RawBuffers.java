package dev.hone.codegen.simt.emulation;

import static dev.hone.codegen.simt.emulation.Replacement.WAVE;
import static dev.hone.codegen.simt.emulation.Replacement.lane;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.GREATER_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U32;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * AMD's buffer descriptors, and the range-checked accesses through them. The SIMT form has no addresses as values, so
 * each described buffer gets an invented one, in the middle of its own part of the 48-bit address space. A kernel may
 * then move a descriptor's address by arithmetic, and an access still finds the buffer from the high bits.
 */
final class RawBuffers {
    private static final int OFFSET_BITS = 40;
    private static final long ADDRESS_MASK = (1L << 48) - 1;
    private static final long MAX_BUFFERS = ADDRESS_MASK >> OFFSET_BITS;
    private static final int FLAGS = 0x20000;
    private static final int FIRST_DATA_OPERAND = 6;

    private final List<Memory> described;
    private final List<Memory> writable;

    RawBuffers(SimtKernel kernel) {
        described = kernel.calls(Intrinsic.MAKE_RESOURCE)
                .map(call -> call.address().orElseThrow().memory())
                .distinct()
                .toList();
        writable = kernel.parameters().stream()
                .flatMap(parameter -> parameter instanceof SimtKernel.BufferParameter buffer && buffer.written()
                        ? Stream.of(buffer.memory())
                        : Stream.empty())
                .filter(described::contains)
                .toList();
    }

    void describe(Replacement code) {
        Memory buffer = code.address().memory();
        if (number(buffer) > MAX_BUFFERS) {
            throw code.refusal(
                    "`make_rsrc` cannot be emulated for more than " + MAX_BUFFERS + " buffers", "split the kernel");
        }
        Term address = code.variable(code.address().offset().plus(start(buffer)));
        code.results(List.of(address, address.apply(SHIFT_RIGHT, 32), code.operand(0), Term.of(I32, FLAGS)));
    }

    void load(Replacement code) {
        code.results(read(code, code.resultCount()));
    }

    void loadToShared(Replacement code) {
        code.store(read(code, 1).getFirst(), code.address(lane(WAVE).times(I32.bytes())));
    }

    void store(Replacement code) {
        List<Term> words =
                code.operands().subList(FIRST_DATA_OPERAND, code.operands().size());
        access(code, writable, words.size(), (address, word) -> code.store(words.get(word), address));
    }

    private List<Register> read(Replacement code, int count) {
        List<Register> words = code.zeroedVariables(I32, count);
        access(code, described, count, (address, word) -> code.assign(words.get(word), code.load(I32, address)));
        return words;
    }

    /** Acts on each word that lies wholly within the descriptor's range. */
    private void access(Replacement code, List<Memory> buffers, int words, ObjIntConsumer<Address> action) {
        Term high = unsigned(code.operand(1)).apply(SHIFT_LEFT, 32);
        Term base = code.variable(high.apply(OR, unsigned(code.operand(0))).apply(AND, ADDRESS_MASK));
        Term offset = code.variable(unsigned(code.operand(4)).plus(unsigned(code.operand(5))));
        Term room = code.variable(unsigned(code.operand(2)).apply(SUBTRACT, offset));
        Term number = code.variable(base.apply(SHIFT_RIGHT, OFFSET_BITS));
        Term stray = room.apply(GREATER_EQUAL, I32.bytes());
        for (Memory buffer : buffers) {
            Term chosen = number.apply(EQUAL, number(buffer));
            Term first = base.plus(offset).plus(-start(buffer));
            code.when(
                    chosen,
                    () -> IntStream.range(0, words).forEach(word -> {
                        long skipped = (long) word * I32.bytes();
                        code.when(
                                room.apply(GREATER_EQUAL, skipped + I32.bytes()),
                                () -> action.accept(new Address(buffer, first.plus(skipped)), word));
                    }));
            stray = stray.apply(AND, chosen.not());
        }
        code.when(stray, () -> code.fail("the descriptor's address is in no buffer that `make_rsrc` described"));
    }

    /** Counted from 1, so that a descriptor of zeros names no buffer. */
    private long number(Memory buffer) {
        return described.indexOf(buffer) + 1L;
    }

    private long start(Memory buffer) {
        return (number(buffer) << OFFSET_BITS) + (1L << (OFFSET_BITS - 1));
    }

    private static Term unsigned(Term word) {
        return word.to(U32).to(I64);
    }
}
