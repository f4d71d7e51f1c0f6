package dev.hone.codegen.profile;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.StageProfile;
import dev.hone.model.StageProfile.Unscheduled;
import dev.hone.model.StageTimes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** A function's code with timers, and the rows of its profile that they measure. Work is counted at the typical sizes. */
public final class ProfiledKernel {
    /**
     * Sections that are timed as one.
     *
     * @param runs in one call. Empty if its timer must count them
     * @param isCountable whether each section runs once in each of those
     */
    record Row(List<Section> sections, List<Integer> timers, OptionalInt runs, boolean isCountable) {}

    private final EmittedKernel emitted;
    private final Fusion fusion;
    private final boolean scheduled;
    private final List<Row> rows;

    ProfiledKernel(EmittedKernel emitted, Fusion fusion, boolean scheduled, List<Row> rows) {
        this.emitted = emitted;
        this.fusion = fusion;
        this.scheduled = scheduled;
        this.rows = rows;
    }

    public EmittedKernel emitted() {
        return emitted;
    }

    public int timers() {
        return rows.stream().mapToInt(row -> row.timers.size()).sum();
    }

    /** The profile of a function that has one row, which runs once. That needs no measuring. */
    public Optional<List<StageProfile>> known() {
        return rows.size() == 1 && rows.getFirst().runs.equals(OptionalInt.of(1))
                ? Optional.of(profile(List.of(1.0), List.of(OptionalDouble.empty())))
                : Optional.empty();
    }

    /** In the order of the code. */
    public List<StageProfile> profile(StageTimes times) {
        return profile(
                rows.stream()
                        .map(row -> row.runs.isPresent() ? row.runs.getAsInt() : sum(times.runs(), row))
                        .toList(),
                rows.stream()
                        .map(row -> OptionalDouble.of(sum(times.nanos(), row)))
                        .toList());
    }

    /** An earlier profile of the same code, with the lines and the names of this source. Empty if its rows do not fit. */
    public Optional<List<StageProfile>> relabelled(List<StageProfile> earlier) {
        return Optional.of(earlier)
                .filter(_ -> earlier.size() == rows.size())
                .map(_ -> profile(
                        earlier.stream().map(StageProfile::runs).toList(),
                        earlier.stream().map(StageProfile::nanos).toList()));
    }

    private static double sum(List<Double> byTimer, Row row) {
        return row.timers.stream().mapToDouble(byTimer::get).sum();
    }

    private List<StageProfile> profile(List<Double> runs, List<OptionalDouble> nanos) {
        StageLabels labels = new StageLabels(fusion);
        Map<Value, Long> untouched = new HashMap<>();
        Stream.concat(
                        fusion.graph().parameters().stream().map(parameter -> parameter.value()),
                        fusion.graph().body().results().stream())
                .forEach(value -> untouched.put(value, value.type().typical().bytes()));
        List<StageProfile> profile = new ArrayList<>();
        for (Row row : rows) {
            double count = runs.get(profile.size());
            StageProfile.Work work = work(new StageWork(fusion, row.sections), count, untouched);
            profile.add(new StageProfile(
                    labels.of(row.sections),
                    row.sections.size() == 1 ? result(row.sections.getFirst()) : "",
                    row.sections.stream()
                            .flatMap(section -> unscheduled(section).stream())
                            .findFirst(),
                    count,
                    nanos.get(profile.size()),
                    Optional.of(work).filter(_ -> row.isCountable)));
        }
        return List.copyOf(profile);
    }

    /** Takes what the runs touch out of {@code untouched}, which has the bytes left of each parameter and result. */
    private static StageProfile.Work work(StageWork work, double runs, Map<Value, Long> untouched) {
        long bytes = 0;
        long firstBytes = 0;
        for (Map.Entry<Value, Long> touched : work.bytes().entrySet()) {
            long first = Math.min(untouched.getOrDefault(touched.getKey(), 0L), Math.round(runs * touched.getValue()));
            untouched.computeIfPresent(touched.getKey(), (_, left) -> left - first);
            bytes += touched.getValue();
            firstBytes += first;
        }
        return new StageProfile.Work(work.operations(), bytes, firstBytes, work.isInDoubles());
    }

    private static String result(Section section) {
        return switch (section) {
            case Section.Compute(Step.Define step) -> step.result().type().toString();
            case Section.Copy copy -> copy.source().type().toString();
            case Section.Control _, Section.Boundary _ -> "";
        };
    }

    /** A scalar has no loops to schedule. */
    private Optional<Unscheduled> unscheduled(Section section) {
        if (section instanceof Section.Copy copy
                && !copy.source().type().elements().is(1)) {
            return Optional.of(Unscheduled.COPY);
        }
        if (section instanceof Section.Compute(Step.Define step)
                && !step.result().type().elements().is(1)) {
            Stage stage = fusion.stages().get(step.result());
            if (stage != null && !(step.operation() instanceof Operation.Insert) && copies(stage)) {
                return Optional.of(Unscheduled.COPY);
            }
        }
        return section instanceof Section.Compute(Step.Define step)
                        && !StageClock.isScalar(fusion, step)
                        && !(scheduled && fusion.stages().containsKey(step.result()))
                ? Optional.of(Unscheduled.PLAIN)
                : Optional.empty();
    }

    /** Whether most of what a stage writes is tensors, whole and unchanged, as in a concatenation or a reshape. */
    private static boolean copies(Stage stage) {
        List<LoopNest> nests = switch (stage) {
            case LoopNest nest -> List.of(nest);
            case Stage.Pieces(List<LoopNest> pieces) -> pieces;
            case Stage.Matmul _, Stage.RowTiles _ -> List.of();
        };
        return nests.stream()
                        .mapToLong(nest -> copies(nest)
                                ? nest.points().typical()
                                : -nest.points().typical())
                        .sum()
                > 0;
    }

    private static boolean copies(LoopNest nest) {
        return nest.reducer().isEmpty()
                && nest.formula().terms().size() == 1
                && nest.formula().terms().getFirst() instanceof Load load
                && load.isStrided()
                && load.source().type().elements().equals(nest.points())
                && load.position().equals(Index.rowMajor(nest.extents()));
    }
}
