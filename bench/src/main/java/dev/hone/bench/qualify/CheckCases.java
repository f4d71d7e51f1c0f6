package dev.hone.bench.qualify;

import com.google.common.collect.Iterables;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.model.Extent;
import dev.hone.model.Failure;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Problem;
import dev.hone.node.bundle.Precompiler;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.lowering.GpuMechanism;
import dev.hone.tuner.lowering.RandomProgram;
import dev.hone.tuner.lowering.RandomUpdates;
import dev.hone.tuner.lowering.RangedPrograms;
import dev.hone.tuner.lowering.RangedSource;
import dev.hone.tuner.matmul.RandomProduct;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Configuration;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;

/** Makes the random programs, with the generators of the property tests, and the faulty candidates. */
record CheckCases(Target target, Precompiler precompiler, Path scratch) {
    private static final int SCHEDULES = 3;
    private static final int RANGED_SCHEDULES = 2;
    private static final int RANGED_CALLS = 3;

    private static final String FAULTY = """
            import avelang
            import avelang.language as al
            @avelang.jit
            def f(x: al.Tensor((64,), al.f32), out: al.Tensor((64,), al.f32), STEP: al.constexpr):
                i = al.thread_id(0) ^ STEP
                out[i] = x[i]
                if STEP == 1:
                    out[i + (al.convert(1, al.i64) << 40)] = x[i]
                while STEP == 3 and out[i] == out[i]:
                    al.syncthreads()
            """;

    /** The ranged programs are spread among the others, so that a short budget reaches both kinds. */
    List<CheckCase> random(long seed, int programs, int rangedPrograms) throws IOException {
        Random random = new Random(seed);
        Random forRanges = new Random(~seed);
        List<CheckCase> cases = new ArrayList<>();
        for (int index = 0; index < Math.max(programs, rangedPrograms); index++) {
            if (index < programs) {
                cases.addAll(exact(index, random));
            }
            if (index < rangedPrograms) {
                cases.addAll(ranged(index, forRanges));
            }
        }
        return cases;
    }

    private List<CheckCase> exact(int index, Random random) throws IOException {
        List<GpuMechanism> mechanisms = List.of(GpuMechanism.values());
        boolean warpgroups = index % 6 == 3
                && target.device() instanceof GpuDevice gpu
                && gpu.architecture().has(Gpu.Feature.WARPGROUPS);
        String source = switch (index % 3) {
            case 0 -> (warpgroups ? RandomProduct.forWarpgroups(random) : new RandomProduct(random)).source();
            case 1 -> mechanisms.get(index / 3 % mechanisms.size()).program(random.nextLong());
            default ->
                RandomProgram.of(
                        random.nextLong(),
                        random.longs(random.nextInt(1, 9)).boxed().toList());
        };
        Plan plan = plan(source, "");
        List<CheckCase> cases = new ArrayList<>();
        for (Map<String, String> drawn : schedules(plan, SCHEDULES, random)) {
            Map<String, String> values = new HashMap<>(drawn);
            if (warpgroups) {
                values.putAll(RandomProduct.WARPGROUPS);
            }
            String name = "program %d, schedule %d".formatted(index, cases.size());
            cases.add(make(Part.RANDOM, name, plan, values, Optional.empty()));
        }
        return cases;
    }

    /** Each schedule is compiled once, and checked at both ends of the ranges and at a size between. */
    private List<CheckCase> ranged(int index, Random random) throws IOException {
        RangedSource program = RangedPrograms.draw(index, random);
        List<Extent.Symbol> ranges = program.sizes();
        String shapes = ranges.stream()
                .map(size -> "%s = { min = %d, max = %d, multiple_of = %d, typical = [%d] }"
                        .formatted(size.name(), size.min(), size.max(), size.multipleOf(), size.typical()))
                .collect(Collectors.joining(", ", "shapes = [{ ", " }]\n"));
        Plan plan = plan(program.source(), shapes);
        List<Configuration> configurations = schedules(plan, RANGED_SCHEDULES, random).stream()
                .map(plan.space().defaults()::with)
                .toList();

        List<CheckCase> cases = new ArrayList<>();
        for (List<Long> call : Iterables.limit(program.calls(), RANGED_CALLS)) {
            Map<String, Long> named = new LinkedHashMap<>();
            ranges.forEach(size -> named.put(size.name(), call.get(named.size())));
            Shape sizes = Shape.exact(named);
            Problem problem = precompiler.add(plan.problemAt(sizes));
            for (int schedule = 0; schedule < configurations.size(); schedule++) {
                cases.add(new CheckCase(
                        Part.RANDOM,
                        "ranged program %d at %s, schedule %d".formatted(index, sizes, schedule),
                        program.source() + "\n--shape " + plan.instance().shape(),
                        configurations.get(schedule).toString(),
                        problem,
                        precompiler.add(plan.candidate(configurations.get(schedule))),
                        Optional.empty()));
            }
        }
        return cases;
    }

    /** The default one, and then random ones if it has any knobs. */
    private List<Map<String, String>> schedules(Plan plan, int count, Random random) {
        List<Tunable> knobs =
                plan.instance().standard().on(target.device(), target.threads()).knobs();
        List<Map<String, String>> schedules = new ArrayList<>(List.of(Map.of()));
        while (!knobs.isEmpty() && schedules.size() < count) {
            Map<String, String> values = new HashMap<>();
            knobs.forEach(knob -> values.put(
                    knob.name(), knob.values().get(random.nextInt(knob.values().size()))));
            schedules.add(values);
        }
        return schedules;
    }

    List<CheckCase> recovery() throws IOException {
        Plan plan = plan(Map.of(
                "f.py",
                FAULTY,
                "r.tensor",
                "func r(x: f32[64]) -> f32[64] { return x }",
                "hone.toml",
                "[kernels.f]\ngrid = 1\nblock = 64\ntune.STEP = [0, 1, 2, 3, 4]\nreference = 'r'"));
        return List.of(
                make(Part.RECOVERY, "a crash", plan, Map.of("STEP", "1"), Optional.of(Failure.Kind.CRASH)),
                make(Part.RECOVERY, "the kernel after it", plan, Map.of("STEP", "2"), Optional.empty()),
                make(Part.RECOVERY, "a hang", plan, Map.of("STEP", "3"), Optional.of(Failure.Kind.TIMEOUT)),
                make(Part.RECOVERY, "the kernel after that", plan, Map.of("STEP", "4"), Optional.empty()));
    }

    private Plan plan(String source, String settings) throws IOException {
        return plan(
                Map.of("f.tensor", source, "hone.toml", "[kernels.f]\n" + settings + RandomUpdates.setting(source)));
    }

    private Plan plan(Map<String, String> files) throws IOException {
        Path directory = Files.createTempDirectory(scratch, "project");
        for (Map.Entry<String, String> file : files.entrySet()) {
            Files.writeString(directory.resolve(file.getKey()), file.getValue());
        }
        Kernel kernel = Project.load(directory).kernel("f");
        return new Plan(kernel.at(kernel.shapes().getFirst()), target);
    }

    private CheckCase make(
            Part part, String name, Plan plan, Map<String, String> values, Optional<Failure.Kind> fault) {
        Configuration configuration = plan.space().defaults().with(values);
        return new CheckCase(
                part,
                name,
                plan.instance().kernel().source().text(),
                configuration.toString(),
                precompiler.add(plan.problem()),
                precompiler.add(plan.candidate(configuration)),
                fault);
    }
}
