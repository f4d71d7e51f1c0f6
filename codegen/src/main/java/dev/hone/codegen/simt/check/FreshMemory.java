package dev.hone.codegen.simt.check;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Makes each block start with all ones, which is NaN, in the shared and local memory that it reads. A CPU reuses that
 * memory from block to block, where a GPU promises nothing, so an element that is never written could look right.
 */
public final class FreshMemory {
    private FreshMemory() {}

    public static SimtKernel add(SimtKernel kernel) {
        List<Instruction> prologue = new ArrayList<>(fills(kernel, Memory.Space.LOCAL));
        List<Instruction> shared = fills(kernel, Memory.Space.SHARED);
        if (!shared.isEmpty()) {
            prologue.add(new Instruction.If(new Term.ThreadIndex().apply(ScalarOp.EQUAL, 0), shared, List.of()));
            prologue.add(new Instruction.Barrier(Span.NOWHERE));
        }
        return kernel.startingWith(prologue);
    }

    private static List<Instruction> fills(SimtKernel kernel, Memory.Space space) {
        return kernel.allInstructions()
                .flatMap(each -> each instanceof Instruction.Load load
                        ? Stream.of(load.address())
                        : each instanceof Instruction.Call call ? call.address().stream() : Stream.empty())
                .map(Address::memory)
                .filter(memory -> memory.space() == space)
                .distinct()
                .map(FreshMemory::poison)
                .toList();
    }

    /** The search for races takes longer the narrower a memory's narrowest access is. */
    private static Instruction poison(Memory memory) {
        return fill(
                memory,
                Extent.of(memory.bytes()),
                Term.of(memory.bytes() % 4 == 0 ? ElementType.I32 : ElementType.I8, -1));
    }

    static Instruction fill(Memory memory, Extent bytes, Term word) {
        Register offset = new Register("offset", ElementType.I64);
        return new Instruction.For(
                offset,
                Term.of(ElementType.I64, 0),
                Term.of(bytes),
                Term.of(ElementType.I64, word.type().bytes()),
                List.of(new Instruction.Store(List.of(word), new Address(memory, offset), Span.NOWHERE)));
    }
}
