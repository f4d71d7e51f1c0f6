package dev.hone.codegen.schedule.cpu;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Stream;

/**
 * Runs a band's stages on a few rows at a time. Each thread takes a run of bands, and holds the values between the
 * stages in a workspace of its own, which stays in its caches.
 *
 * @param whole the stages of a band of {@code height} rows
 * @param edge those of the shorter last band, if there is one
 * @param prefetches whether the next band's rows are fetched while this one's are computed
 */
record RowTileLoops(
        Stage.RowTiles band,
        int height,
        SequencedMap<Value, StageLoops> whole,
        SequencedMap<Value, StageLoops> edge,
        boolean prefetches,
        int parts)
        implements StageLoops {
    static RowTileLoops choose(Stage.RowTiles band, CpuOptions cpu, CpuSchedule scheduler) {
        long rows = band.shape().getLast();
        long groups = band.rows() / rows;
        int threads = cpu.threads(band.work() * 32 / cpu.device().vectorBits(), band.rows());
        long rowBytes = band.members().keySet().stream()
                .mapToLong(value -> band.width(value)
                        * Precision.NATIVE.held(value.type().element()).bytes())
                .sum();
        long fitting = Long.highestOneBit(Math.max(1, cpu.device().level1Bytes() / 4 / rowBytes));
        boolean multiplies = band.members().values().stream().anyMatch(Stage.Matmul.class::isInstance);
        long wanted = multiplies
                ? cpu.choices().count(Knobs.BAND_MATMUL_ROWS, rows, 48, 6, 12, 16, 24, 32, 64, 96, 128, 256)
                : cpu.choices().count(Knobs.BAND_ROWS, rows, fitting, 1, 2 * fitting, 4 * fitting, 16 * fitting);
        int height = (int) Math.min(wanted, Math.ceilDiv(rows, Math.ceilDiv(threads, groups)));
        return new RowTileLoops(
                band,
                height,
                scheduler.choose(band.cut(height), cpu.inBand()),
                rows % height == 0 ? new LinkedHashMap<>() : scheduler.choose(band.cut(rows % height), cpu.inBand()),
                !multiplies
                        && band.rows() * rowBytes > cpu.device().level1Bytes()
                        && cpu.choices().flag(Knobs.BAND_PREFETCH, true),
                (int) Math.min(threads, groups * Math.ceilDiv(rows, height)));
    }

    private Value last() {
        return band.members().lastEntry().getKey();
    }

    private long valueBytes(Value member) {
        return member.equals(last())
                ? 0
                : CpuOptions.wholeLines(height
                        * band.width(member)
                        * Precision.NATIVE.held(member.type().element()).bytes());
    }

    /** A member's value comes first, and then its stage's own workspace. */
    private long memberBytes(Value member) {
        return valueBytes(member)
                + CpuOptions.wholeLines(Stream.of(whole, edge)
                        .map(stages -> stages.get(member))
                        .filter(Objects::nonNull)
                        .mapToLong(StageLoops::workspaceBytes)
                        .max()
                        .orElseThrow());
    }

    private long partBytes() {
        return band.members().keySet().stream().mapToLong(this::memberBytes).sum();
    }

    @Override
    public long workspaceBytes() {
        return parts * partBytes();
    }

    @Override
    public void emitPart(CpuStageContext frame, WorkShare share) {
        Ir ir = frame.ir();
        TiledAxis rows = new TiledAxis(band.shape().getLast(), height);
        List<Long> bands = new ArrayList<>(band.shape());
        bands.set(bands.size() - 1, rows.tiles());
        WorkShare.Range own = share.of(bands.stream().reduce(1L, Math::multiplyExact));
        Pointer workspace = frame.workspace(0, ElementType.U8).plus(ir.multiply(share.part(), partBytes()));
        ir.loop(own.from(), own.to(), 1, index -> {
            List<Ssa> counters = new ArrayList<>(frame.unflatten(index, bands));
            Ssa row = ir.multiply(counters.removeLast(), height);
            counters.add(row);
            Map<Value, CpuStageContext> frames = frames(frame, workspace, counters);
            Ssa isNew = ir.apply("arith.ori", ir.compare("eq", index, own.from()), ir.compare("eq", row, 0));
            // The shorter band may have chosen other tiles, so it prepares for itself.
            rows.tileAt(
                    ir,
                    row,
                    length -> emit(
                            length == height ? whole : edge,
                            frames,
                            length == height ? isNew : ir.constant(Type.I1, 1)));
        });
    }

    private Map<Value, CpuStageContext> frames(CpuStageContext outer, Pointer workspace, List<Ssa> counters) {
        Ir ir = outer.ir();
        Map<Value, Buffer> buffers = new HashMap<>(outer.sources());
        Map<Value, CpuStageContext> frames = new HashMap<>();
        Map<Index.Atom, Ssa> indices = new HashMap<>(outer.outer());
        Streams.forEachPair(band.counters().stream(), counters.stream(), indices::put);
        Pointer next = workspace;
        for (Value member : band.members().keySet()) {
            Buffer output = member.equals(last())
                    ? outer.output()
                            .at(outer.address(
                                            outer.output(),
                                            Index.rowMajor(band.shape()).times(band.width(member)),
                                            counters)
                                    .address())
                    : new Buffer(
                            next.address(),
                            member.type(),
                            Precision.NATIVE.held(member.type().element()));
            buffers.put(member, output);
            frames.put(
                    member,
                    new CpuStageContext(
                            ir,
                            outer.arithmetic(),
                            buffers,
                            output,
                            next.plus(valueBytes(member)).address(),
                            indices));
            next = next.plus(memberBytes(member));
        }
        return frames;
    }

    private void emit(SequencedMap<Value, StageLoops> stages, Map<Value, CpuStageContext> frames, Ssa isNew) {
        CpuStageContext lastFrame = Objects.requireNonNull(frames.get(last()));
        Ir ir = lastFrame.ir();
        Optional<Value> host = prefetchHost(stages);
        stages.forEach((member, loops) -> {
            CpuStageContext frame = Objects.requireNonNull(frames.get(member));
            ir.when(isNew, () -> loops.emitShared(frame));
            if (host.equals(Optional.of(member)) && loops instanceof ElementwiseLoops elementwise) {
                elementwise.emit(frame, WorkShare.whole(ir), nextRows(stages, lastFrame, band.width(member)));
            } else {
                loops.emitPart(frame, WorkShare.whole(ir));
            }
            loops.emitFinish(frame);
        });
    }

    /** The stage with the most arithmetic has the most time to spare for memory. */
    private Optional<Value> prefetchHost(SequencedMap<Value, StageLoops> stages) {
        return band.members().entrySet().stream()
                .filter(member -> prefetches && stages.get(member.getKey()) instanceof ElementwiseLoops)
                .max(Comparator.comparingDouble(member -> member.getValue().work()))
                .map(Map.Entry::getKey);
    }

    /** Where the next band begins in the result and in each source, if their rows have this width. */
    private List<Pointer> nextRows(SequencedMap<Value, StageLoops> stages, CpuStageContext lastFrame, long width) {
        Stream<Pointer> sources = band.cut(height).values().stream()
                .flatMap(stage -> stage.formulas().stream())
                .flatMap(Formula::loads)
                .filter(load -> !stages.containsKey(load.source())
                        && load.position().terms().getOrDefault(band.counters().getLast(), 0L) == width)
                .map(load -> Load.at(load.source(), load.position().substitute(_ -> Index.ZERO)))
                .distinct()
                .map(load -> lastFrame.address(load, List.of()));
        Stream<Pointer> result =
                Stream.of(lastFrame.output().start(lastFrame.ir())).filter(_ -> band.width(last()) == width);
        return Stream.concat(sources, result)
                .map(start -> start.plus(height * width))
                .toList();
    }
}
