package dev.hone.codegen.profile;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.GpuCode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Records which sections each launch of a GPU kernel holds. Sections that share a launch are one row, and so are all the
 * launches of one stage.
 */
public final class LaunchRecorder {
    /** One run of some sections, in the launches from {@code start} to the next run's. */
    private record Run(List<Section> sections, int start) {}

    private final Fusion fusion;
    private final List<Run> runs = new ArrayList<>();
    private int launches;

    /** What a branch's arms compute. Their launches are made whether the arm is taken or not. */
    private final Set<Value> conditional = new HashSet<>();

    public LaunchRecorder(Fusion fusion) {
        this.fusion = fusion;
        findConditional(fusion.graph().body());
    }

    private void findConditional(Block block) {
        for (Step step : block.steps()) {
            if (step instanceof Step.Branch) {
                StageLabels.inside(step).forEach(inner -> conditional.add(inner.result()));
                step.blocks().forEach(arm -> conditional.addAll(arm.results()));
            } else {
                step.blocks().forEach(this::findConditional);
            }
        }
    }

    /** Takes a section that ends in the last of the launches that have {@code begun}. */
    public void mark(Section section, int begun) {
        if (begun > launches) {
            runs.add(new Run(new ArrayList<>(), launches));
            launches = begun;
        }
        if (!runs.isEmpty()) {
            runs.getLast().sections.add(section);
        }
    }

    public ProfiledKernel finish(EmittedKernel emitted, boolean scheduled) {
        int all = ((GpuCode) emitted.code()).launches().size();
        Map<List<Section>, List<Integer>> timers = new LinkedHashMap<>();
        Map<List<Section>, Integer> counts = new LinkedHashMap<>();
        for (int index = 0; index < runs.size(); index++) {
            Run run = runs.get(index);
            IntStream.range(run.start, index + 1 < runs.size() ? runs.get(index + 1).start : all)
                    .forEach(timers.computeIfAbsent(run.sections, _ -> new ArrayList<>())::add);
            counts.merge(run.sections, 1, Integer::sum);
        }
        List<ProfiledKernel.Row> rows = new ArrayList<>();
        timers.forEach((sections, own) -> rows.add(new ProfiledKernel.Row(
                List.copyOf(sections),
                List.copyOf(own),
                OptionalInt.of(counts.getOrDefault(sections, 0)),
                sections.stream().allMatch(this::runsWithItsLaunch))));
        return new ProfiledKernel(emitted, fusion, scheduled, List.copyOf(rows));
    }

    private boolean runsWithItsLaunch(Section section) {
        return switch (section) {
            case Section.Compute(Step.Define step) -> !conditional.contains(step.result());
            case Section.Copy copy -> !conditional.contains(copy.cause());
            case Section.Control _, Section.Boundary _ -> false;
        };
    }
}
