package dev.hone.codegen.simt.gpu;

import static java.util.stream.Collectors.joining;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Term;
import dev.hone.model.TensorMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Warpgroups' products, the TMA's copies and mbarriers. LLVM has no intrinsic for a product, so all are assembly. */
record HopperCalls(CallSite site) {
    /** Of K, in one instruction. */
    private static final int STEP = 16;

    /** A descriptor counts bytes in 16s, in fields of 14 bits. */
    private static final int UNIT_BITS = 4;

    private static final int FIELD = (1 << 14) - 1;

    /** A descriptor's high word: the bytes from eight lines to the next eight, and the mode that swizzles 128 bytes. */
    private static final int SWIZZLED_LINES = ((8 * TensorMap.LINE_BYTES) >> UNIT_BITS) | (1 << 30);

    /** One statement, so that LLVM can put no move of a sum among the instructions. ptxas would then serialise them. */
    void multiply(String element) {
        List<Ssa> operands = new ArrayList<>(site.operands());
        int sums = operands.size();
        Ssa left = descriptorStart(site.address());
        Ssa right = descriptorStart(site.source());
        List<String> lines = new ArrayList<>(List.of("wgmma.fence.sync.aligned;"));
        for (int k = 0; k < TensorMap.PANEL; k += STEP) {
            int first = sums + operands.size();
            operands.add(descriptor(left, k, site.immediate(0) != 0));
            operands.add(descriptor(right, k, site.immediate(1) != 0));
            lines.add("wgmma.mma_async.sync.aligned.m64n%dk16.f32.%s.%s {%s}, $%d, $%d, 1, 1, 1, %d, %d;"
                    .formatted(
                            2 * sums,
                            element,
                            element,
                            placeholders(0, sums),
                            first,
                            first + 1,
                            site.immediate(0),
                            site.immediate(1)));
        }
        lines.addAll(List.of("wgmma.commit_group.sync.aligned;", "wgmma.wait_group.sync.aligned 1;"));
        updateSums(lines, operands);
    }

    void awaitProducts() {
        updateSums(List.of("wgmma.wait_group.sync.aligned 0;"), site.operands());
    }

    /** The first operands are the sums, each of which shares its result's register. */
    private void updateSums(List<String> lines, List<Ssa> operands) {
        int sums = site.call().results().size();
        List<String> constraints = new ArrayList<>(Collections.nCopies(sums, "=f"));
        IntStream.range(0, operands.size())
                .forEach(index -> constraints.add(index < sums ? Integer.toString(index) : "l"));
        site.results(site.operations().assembly(lines, constraints, sums, Type.F32, operands));
    }

    private Ssa descriptorStart(Ssa pointer) {
        return site.ir().and(site.ir().apply("arith.shrui", word(pointer), UNIT_BITS), FIELD);
    }

    /** Above the start is the distance between panels, which counts only if the lines run across K. */
    private Ssa descriptor(Ssa start, int k, boolean transposed) {
        long skipped = (long) k * (transposed ? TensorMap.LINE_BYTES : Short.BYTES);
        Ssa low = site.ir().add(start, (skipped >> UNIT_BITS) + (TensorMap.PANEL_BYTES >> UNIT_BITS << Short.SIZE));
        return site.operations().bitcast(site.operations().join(List.of(low, site.word(SWIZZLED_LINES))), Type.I64);
    }

    void fenceShared() {
        perform(List.of("fence.proxy.async.shared::cta;"), List.of());
    }

    void initializeBarrier() {
        elected(
                List.of("@chosen mbarrier.init.shared::cta.b64 [$0], %d;".formatted(site.immediate(0))),
                List.of(word(site.address())));
    }

    void synchronizeCluster() {
        perform(
                List.of(
                        "fence.mbarrier_init.release.cluster;",
                        "barrier.cluster.arrive.relaxed.aligned;",
                        "barrier.cluster.wait.aligned;"),
                List.of());
    }

    void expectBytes() {
        elected(
                List.of("@chosen mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], %d;".formatted(site.immediate(0))),
                List.of(word(site.address())));
    }

    void arrive() {
        List<String> lines = new ArrayList<>();
        if (site.immediate(0) == 1) {
            lines.add("@chosen mbarrier.arrive.shared::cta.b64 _, [$0];");
        } else {
            lines.add(".reg .b32 remote;");
            for (int rank = 0; rank < site.immediate(0); rank++) {
                lines.add("mapa.shared::cluster.u32 remote, $0, %d;".formatted(rank));
                lines.add("@chosen mbarrier.arrive.shared::cluster.b64 _, [remote];");
            }
        }
        elected(lines, List.of(word(site.address())));
    }

    void awaitPhase() {
        perform(
                List.of(
                        "{",
                        ".reg .pred done;",
                        "WAIT${:uid}:",
                        "mbarrier.try_wait.parity.shared::cta.b64 done, [$0], $1;",
                        "@!done bra WAIT${:uid};",
                        "}"),
                List.of(word(site.address()), site.operands().getFirst()));
    }

    /** The map has the tensor's address, sizes and strides, so only the emulation reads those of the call. */
    void copyPanel(List<Ssa> maps) {
        Ir ir = site.ir();
        int rank = (int) site.immediate(1);
        long blocks = site.immediate(2);
        Address barrier = new Address(
                site.call().address().orElseThrow().memory(),
                site.call().operands().getFirst());
        List<Ssa> operands = new ArrayList<>(List.of(
                word(site.address()), word(site.memories().pointer(barrier)), maps.get((int) site.immediate(0))));
        site.call()
                .operands()
                .subList(1, 1 + rank)
                .forEach(term -> operands.add(site.terms().word(site.terms().of(term))));
        String copy =
                "@chosen cp.async.bulk.tensor.%dd.shared::cluster.global.mbarrier::complete_tx::bytes%s [$0], [$2, {%s}], [$1]%s;"
                        .formatted(
                                rank,
                                blocks == 1 ? "" : ".multicast::cluster",
                                placeholders(3, rank),
                                blocks == 1 ? "" : ", " + ((1 << blocks) - 1));
        if (blocks == 1) {
            elected(List.of(copy), operands);
        } else {
            Ssa own = ir.and(site.terms().word(site.terms().of(new Term.BlockIndex(0))), blocks - 1);
            ir.when(ir.compare("eq", own, site.immediate(3)), () -> elected(List.of(copy), operands));
        }
    }

    /** The predicate {@code chosen} holds in one lane of the warp, which is the same each time. */
    private void elected(List<String> lines, List<Ssa> operands) {
        List<String> all = new ArrayList<>(List.of("{", ".reg .pred chosen;", "elect.sync _|chosen, -1;"));
        all.addAll(lines);
        all.add("}");
        perform(all, operands);
    }

    private void perform(List<String> lines, List<Ssa> operands) {
        List<String> constraints = operands.stream()
                .map(operand -> operand.type().equals(Type.POINTER) ? "l" : "r")
                .toList();
        site.operations().assembly(lines, constraints, 0, Type.I32, operands);
    }

    private Ssa word(Ssa sharedPointer) {
        return site.ir().convert("llvm.ptrtoint", sharedPointer, Type.I32);
    }

    private static String placeholders(int first, int count) {
        return IntStream.range(first, first + count)
                .mapToObj(index -> "$" + index)
                .collect(joining(", "));
    }
}
