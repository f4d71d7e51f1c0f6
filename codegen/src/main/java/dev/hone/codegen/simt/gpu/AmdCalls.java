package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.emulation.LaneMove;
import java.util.List;

/** The matrix cores, buffer descriptors and moves between lanes of AMD's GPUs. */
record AmdCalls(CallSite site) {
    private static final int DESCRIPTOR_WORDS = 4;

    /** A descriptor's last word: elements of 32 bits, and no swizzling. */
    private static final int FLAGS = 0x20000;

    /** @param element what LLVM takes a fragment's 64 bits to consist of */
    void multiply(String shape, Type element) {
        GpuOperations operations = site.operations();
        List<Ssa> operands = site.operands();
        Type fragment = element.withLanes(Long.SIZE / element.bits());
        Ssa a = operations.bitcast(operations.join(operands.subList(0, 2)), fragment);
        Ssa b = operations.bitcast(operations.join(operands.subList(2, 4)), fragment);
        Ssa c = operations.join(operands.subList(4, operands.size()));
        Ssa plain = site.word(0);
        site.compute("llvm.amdgcn.mfma.f32." + shape, c.type(), a, b, c, plain, plain, plain);
    }

    void describeBuffer() {
        GpuOperations operations = site.operations();
        Ssa address = site.ir().convert("llvm.ptrtoint", site.address(), Type.I64);
        List<Ssa> halves = operations.split(operations.bitcast(address, Type.I32.withLanes(2)));
        site.results(
                List.of(halves.getFirst(), halves.getLast(), site.operands().getFirst(), site.word(FLAGS)));
    }

    void loadFromBuffer() {
        List<Ssa> operands = site.operands();
        Type words = Type.I32.withLanes(site.call().results().size());
        site.compute(
                "llvm.amdgcn.raw.buffer.load", words, descriptor(operands), offset(operands), site.word(0), hints());
    }

    void storeToBuffer() {
        List<Ssa> operands = site.operands();
        Ssa words = site.operations().join(operands.subList(DESCRIPTOR_WORDS + 2, operands.size()));
        site.perform(
                "llvm.amdgcn.raw.buffer.store", words, descriptor(operands), offset(operands), site.word(0), hints());
    }

    void loadToShared() {
        List<Ssa> operands = site.operands();
        Ssa size = site.word(Integer.BYTES);
        Ssa zero = site.word(0);
        site.perform(
                "llvm.amdgcn.raw.buffer.load.lds",
                descriptor(operands),
                site.address(),
                size,
                offset(operands),
                zero,
                zero,
                zero);
    }

    private Ssa descriptor(List<Ssa> operands) {
        return site.operations().join(operands.subList(0, DESCRIPTOR_WORDS));
    }

    /** Both offsets in one, since the range check need not see the instruction's second, which must also be uniform. */
    private Ssa offset(List<Ssa> operands) {
        return site.ir().instruction("llvm.uadd.sat", operands.subList(DESCRIPTOR_WORDS, DESCRIPTOR_WORDS + 2));
    }

    private Ssa hints() {
        return site.word(site.immediate(0));
    }

    void copy() {
        Ir ir = site.ir();
        long size = site.immediate(0);
        Type words = Type.I32.withLanes((int) size / Integer.BYTES);
        Ssa data = ir.pick(
                ir.compare("ne", site.operands().getFirst(), 0),
                () -> site.operations().load(words, site.source(), size, false),
                () -> ir.constant(words, 0));
        site.operations().store(data, site.address(), size);
    }

    void moveBetweenLanes() {
        long control = LaneMove.control(site.call());
        List<Ssa> operands = site.operands();
        site.compute(
                "llvm.amdgcn.update.dpp",
                operands.getFirst().type(),
                operands.getFirst(),
                operands.getLast(),
                site.word(control),
                site.word(site.immediate(1)),
                site.word(site.immediate(2)),
                site.ir().constant(Type.I1, site.immediate(3)));
    }

    void pack(String format) {
        List<Ssa> operands = site.operands();
        Ssa half = site.ir().constant(Type.I1, site.immediate(0));
        String name = "llvm.amdgcn.cvt.pk." + format + ".f32";
        site.compute(name, Type.I32, operands.get(0), operands.get(1), operands.get(2), half);
    }

    void awaitCounters() {
        long memory = site.immediate(0);
        long bits = (memory & 0xf) | ((memory >> 4) << 14) | (site.immediate(1) << 4) | (site.immediate(2) << 8);
        site.perform("llvm.amdgcn.s.waitcnt", site.word(bits));
    }

    void skipVectors() {
        List<Ssa> uniform = site.operands().stream()
                .map(word -> site.ir().instruction("llvm.amdgcn.readfirstlane", List.of(word)))
                .toList();
        site.operations().assembly("s_setvskip $0, $1", "s,s", uniform);
    }
}
