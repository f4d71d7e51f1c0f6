package dev.hone.codegen.profile;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Globals;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Step;
import dev.hone.model.StageTimes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/**
 * Gives a CPU kernel the timers that {@link StageTimes} describes. After each section it reads the clock, and adds the time
 * since the last reading to that section's timer.
 *
 * <p>A scalar step takes far less than a reading, so it counts with the section after it. A loop of nothing else has one
 * timer.
 */
public final class StageClock {
    private static final String TIMERS = MlirModule.ENTRY + StageTimes.SYMBOL;
    private static final String READ = MlirModule.ENTRY + "_read_clock";
    private static final int CLOCK_MONOTONIC = 1;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private final Fusion fusion;
    private final Set<Step> topLevel = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<Step> scalarLoops = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<ProfiledKernel.Row> rows = new ArrayList<>();

    public StageClock(Fusion fusion) {
        this.fusion = fusion;
        topLevel.addAll(fusion.graph().body().steps());
        findScalarLoops(fusion.graph().body());
    }

    private void findScalarLoops(Block block) {
        for (Step step : block.steps()) {
            if (step instanceof Step.Loop && StageLabels.inside(step).allMatch(inner -> isScalar(fusion, inner))) {
                scalarLoops.add(step);
            } else {
                step.blocks().forEach(this::findScalarLoops);
            }
        }
    }

    /** Whether a step has no loops. It may still read or assign an element of a tensor. */
    static boolean isScalar(Fusion fusion, Step.Define step) {
        return switch (fusion.stages().get(step.result())) {
            case null ->
                step.result().type().elements().is(1)
                        && step.operation().cost(step.result().type()) <= 1;
            case LoopNest nest -> nest.points().is(1);
            case Stage.Pieces(List<LoopNest> nests) ->
                nests.stream().allMatch(nest -> nest.points().is(1));
            case Stage.RowTiles tiles ->
                tiles.members().keySet().stream()
                                .allMatch(member -> member.type().elements().is(1))
                        && tiles.sources().stream()
                                .allMatch(source -> source.type().elements().is(1));
            case Stage.Matmul _ -> false;
        };
    }

    /** Follows a section's code. */
    public void mark(Ir ir, Section section) {
        switch (section) {
            case Section.Boundary.START -> {
                ir.module().procedure(READ, MlirModule.Linkage.APART, List.of(Type.I64), StageClock::defineReading);
                read(ir, StageTimes.CALL_SLOT);
                read(ir, StageTimes.EMPTY_SLOT);
            }
            case Section.Boundary.END -> {
                if (rows.isEmpty()) {
                    timeWhole(ir);
                }
                Globals.publicZeros(ir.module(), TIMERS, StageTimes.offset(StageTimes.FIRST_SLOT + rows.size()));
            }
            case Section.Compute(Step.Define step)
            when !isScalar(fusion, step) -> time(ir, List.of(section), topLevel.contains(step), true);
            case Section.Copy copy
            when !copy.source().type().elements().is(1) -> time(ir, List.of(section), false, true);
            case Section.Control(Step step)
            when scalarLoops.contains(step) -> time(ir, List.of(section), topLevel.contains(step), false);
            case Section.Compute _, Section.Copy _, Section.Control _ -> {}
        }
    }

    /** A function of scalars alone is one row. */
    private void timeWhole(Ir ir) {
        List<Section> all = fusion.graph().body().steps().stream()
                .<Section>map(step ->
                        step instanceof Step.Define define ? new Section.Compute(define) : new Section.Control(step))
                .toList();
        time(ir, all, true, false);
    }

    private void time(Ir ir, List<Section> sections, boolean once, boolean countable) {
        read(ir, StageTimes.FIRST_SLOT + rows.size());
        rows.add(new ProfiledKernel.Row(
                sections, List.of(rows.size()), once ? OptionalInt.of(1) : OptionalInt.empty(), countable));
    }

    private static void read(Ir ir, int slot) {
        ir.call(READ, List.of(ir.constant(StageTimes.offset(slot))));
    }

    private static void defineReading(Ir ir, List<Ssa> arguments) {
        Pointer time = Pointer.onStack(ir, Type.I64, 2);
        ir.callExternal("clock_gettime", List.of(ir.constant(Type.I32, CLOCK_MONOTONIC), time.address()), Type.I32);
        Ssa now = ir.apply(
                "arith.addi",
                ir.apply("arith.muli", time.load(), ir.constant(NANOS_PER_SECOND)),
                time.plus(1).load());
        Pointer last = new Pointer(ir, ir.addressOf(TIMERS), Type.I64);
        Pointer nanos = last.plus(arguments.getFirst());
        Pointer readings = nanos.plus(1);
        nanos.store(ir.apply("arith.addi", nanos.load(), ir.apply("arith.subi", now, last.load())));
        readings.store(ir.apply("arith.addi", readings.load(), ir.constant(1)));
        last.store(now);
    }

    /** Once the kernel that it was given the marks of is emitted. */
    public ProfiledKernel finish(EmittedKernel emitted, boolean scheduled) {
        return new ProfiledKernel(emitted, fusion, scheduled, List.copyOf(rows));
    }
}
