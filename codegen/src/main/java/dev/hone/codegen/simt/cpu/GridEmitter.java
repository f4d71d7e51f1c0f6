package dev.hone.codegen.simt.cpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.ParallelFor;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.schedule.cpu.WorkShare;
import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.Code;
import dev.hone.model.CpuCode;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Emits a whole launch. Each CPU thread runs a range of blocks, one after another, in scratch memory of its own. */
final class GridEmitter {
    private final Geometry geometry;
    private final BlockProgram program;
    private final List<Memory> memories;
    private final ReportTable reports;
    private final int parts;
    private final boolean sampled;
    private final int callbackSlot;
    private final Map<Memory, Integer> slots = new HashMap<>();
    private final Map<Extent.Symbol, Integer> sizeSlots;
    private final Map<Memory, Long> offsets = new HashMap<>();
    private final long partBytes;

    /**
     * The launch's kernel has no calls.
     *
     * @param sampled whether the last argument says which blocks to run, in place of a callback for prints
     */
    GridEmitter(Launch launch, int lanes, int parts, BlockProgram.Style style, boolean sampled) {
        this.sampled = sampled;
        this.parts = parts;
        geometry = launch.kernel().geometry();
        sizeSlots = launch.sizeSlots();
        reports = new ReportTable(launch.kernel());
        callbackSlot = 1
                + launch.arguments().stream()
                        .mapToInt(Launch.Argument::slot)
                        .max()
                        .orElse(-1);
        program = new BlockProgram(bindParameters(launch), lanes, style);
        memories = program.memories();
        long bytes = 0;
        for (Memory memory : memories) {
            if (!slots.containsKey(memory)) {
                offsets.put(memory, bytes);
                bytes += Math.ceilDiv(memory.bytes(), Code.SCRATCH_ALIGNMENT) * Code.SCRATCH_ALIGNMENT;
            }
        }
        partBytes = bytes;
    }

    /** A scalar is loaded from its pointer, like any other value. */
    private SimtKernel bindParameters(Launch launch) {
        List<Instruction> loads = new ArrayList<>();
        for (int index = 0; index < launch.arguments().size(); index++) {
            int slot = launch.arguments().get(index).slot();
            switch (launch.kernel().parameters().get(index)) {
                case SimtKernel.BufferParameter buffer -> slots.put(buffer.memory(), slot);
                case SimtKernel.SizeParameter _ -> {}
                case SimtKernel.ScalarParameter(String name, Register register) -> {
                    Memory cell = new Memory(name, Memory.Space.GLOBAL, 0, 1);
                    loads.add(new Instruction.Load(
                            List.of(register), new Address(cell, Term.of(ElementType.I64, 0)), Span.NOWHERE));
                    slots.put(cell, slot);
                }
            }
        }
        return launch.kernel().startingWith(loads);
    }

    EmittedKernel emit() {
        MlirModule module = new MlirModule(MlirModule.ENTRY);
        define(module, MlirModule.ENTRY, MlirModule.Linkage.PUBLIC);
        return new EmittedKernel(module.code(scratchBytes()), reports.checks(), reports.records());
    }

    long scratchBytes() {
        return ReportTable.BYTES + parts * partBytes;
    }

    List<Diagnostic> checks() {
        return reports.checks();
    }

    /** Defines a function like the entry of a {@link CpuCode}. */
    void define(MlirModule module, String name, MlirModule.Linkage linkage) {
        String blocks = module.newSymbol("blocks");
        List<Type> parameters = new ArrayList<>(List.of(Type.I64));
        parameters.addAll(Collections.nCopies(2 + memories.size() + sizeSlots.size(), Type.POINTER));
        module.procedure(blocks, MlirModule.Linkage.APART, parameters, this::blocks);

        String part = module.newSymbol("part");
        module.procedure(
                part,
                MlirModule.Linkage.INTERNAL,
                List.of(Type.POINTER, Type.POINTER, Type.I64),
                (ir, arguments) -> ir.call(blocks, locate(ir, arguments.get(0), arguments.get(1), arguments.get(2))));

        module.function(name, linkage, List.of(Type.POINTER, Type.POINTER), (ir, arguments) -> {
            Pointer status = ReportTable.status(ir, arguments.getLast());
            status.store(ir.constant(Type.I32, 0));
            ParallelFor.run(ir, part, arguments, parts);
            return status.load();
        });
    }

    /** Every memory is a parameter of its own, which tells LLVM that it overlaps no other. */
    private List<Ssa> locate(Ir ir, Ssa arguments, Ssa scratch, Ssa part) {
        Pointer table = new Pointer(ir, arguments, Type.POINTER);
        Pointer own = new Pointer(ir, scratch, Type.I8).plus(ir.add(ir.multiply(part, partBytes), ReportTable.BYTES));
        List<Ssa> located = new ArrayList<>(List.of(
                part,
                scratch,
                reports.prints() || sampled ? table.plus(callbackSlot).load() : arguments));
        for (Memory memory : memories) {
            Integer slot = slots.get(memory);
            located.add(
                    slot == null
                            ? own.plus(requireNonNull(offsets.get(memory))).address()
                            : table.plus(slot).load());
        }
        sizeSlots.values().forEach(slot -> located.add(table.plus(slot).load()));
        return located;
    }

    private void blocks(Ir ir, List<Ssa> arguments) {
        ir.sizes().load(List.copyOf(sizeSlots.keySet()), arguments);
        ReportTable.Channel channel = new ReportTable.Channel(reports, ir, arguments.get(1), arguments.get(2));
        Map<Memory, Ssa> located = new HashMap<>();
        memories.forEach(memory -> located.put(memory, arguments.get(3 + located.size())));
        for (Memory memory : program.zeroed()) {
            Pointer bytes = new Pointer(ir, requireNonNull(located.get(memory)), Type.I8);
            ir.loop(memory.bytes(), 1, index -> bytes.plus(index).store(ir.constant(Type.I8, 0)));
        }
        WorkShare.Range own = new WorkShare(ir, arguments.getFirst(), parts).of(geometry.blocks());
        ir.loopWhile(own.from(), block -> channel.unlessFailed(ir.compare("slt", block, own.to())), block -> {
            List<Ssa> coordinates = ir.coordinates(block, geometry.grid());
            Runnable run = () -> program.emit(ir, coordinates, located, channel);
            if (sampled) {
                Pointer chosen = new Pointer(ir, arguments.get(2), Type.I8).plus(block);
                ir.when(ir.compare("ne", chosen.load(), 0), run);
            } else {
                run.run();
            }
            return ir.add(block, 1);
        });
    }
}
