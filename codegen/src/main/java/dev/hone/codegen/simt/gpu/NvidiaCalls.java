package dev.hone.codegen.simt.gpu;

import com.google.common.collect.Lists;
import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import java.util.ArrayList;
import java.util.List;

/** The tensor cores' instructions, and asynchronous copies. */
record NvidiaCalls(CallSite site) {
    private static final int SUMS = 4;
    private static final Type PAIR = Type.F16.withLanes(2);

    /** With f32 sums. */
    void multiply(int depth, Type element) {
        boolean isF16 = element.equals(Type.F16);
        List<Ssa> operands = new ArrayList<>(site.operands());
        operands.subList(0, operands.size() - SUMS)
                .replaceAll(word -> site.operations().bitcast(word, isF16 ? PAIR : Type.I32));
        String name = "llvm.nvvm.mma.m16n8k%d.row.col.%s".formatted(depth, isF16 ? "f32.f32" : "bf16");
        site.results(site.operations().together(name, SUMS, Type.F32, operands));
    }

    void multiplyInHalves() {
        GpuOperations operations = site.operations();
        List<Ssa> given = site.operands();
        List<Ssa> operands = new ArrayList<>(given.subList(0, given.size() - SUMS));
        Lists.partition(given.subList(operands.size(), given.size()), 2)
                .forEach(pair -> operands.add(operations.join(pair)));
        operands.replaceAll(pair -> operations.bitcast(pair, PAIR));
        site.results(operations.together("llvm.nvvm.mma.m16n8k16.row.col.f16.f16", 2, PAIR, operands).stream()
                .flatMap(pair -> operations.split(operations.bitcast(pair, PAIR.of(Type.I16))).stream())
                .toList());
    }

    void loadMatrices() {
        int count = site.call().results().size();
        site.results(site.operations().together(transfer("ld", count), count, Type.I32, List.of(site.address())));
    }

    void storeMatrices() {
        List<Ssa> operands = new ArrayList<>(site.operands());
        String name = transfer("st", operands.size());
        operands.addFirst(site.address());
        site.operations().together(name, 0, Type.I32, operands);
    }

    private String transfer(String direction, int matrices) {
        return "llvm.nvvm.%smatrix.sync.aligned.m8n8.x%d%s.b16.p3"
                .formatted(direction, matrices, site.immediate(0) == 0 ? "" : ".trans");
    }

    /** Only copies of 16 bytes can pass by the first cache, where the data would not be read again. */
    void startCopy() {
        long size = site.immediate(0);
        HeldValue read = site.terms().of(site.call().operands().getFirst());
        String name = "llvm.nvvm.cp.async.%s.shared.global.%d".formatted(size == 16 ? "cg" : "ca", size);
        if (read.range().isWithin(size, size)) {
            site.perform(name, site.address(), site.source());
        } else {
            site.perform(
                    name + ".s", site.address(), site.source(), site.terms().word(read));
        }
    }
}
