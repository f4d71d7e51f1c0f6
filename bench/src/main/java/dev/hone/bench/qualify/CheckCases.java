package dev.hone.bench.qualify;

import com.google.common.collect.Iterators;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.model.Failure;
import dev.hone.node.bundle.Precompiler;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.lowering.GpuMechanism;
import dev.hone.tuner.lowering.RandomProgram;
import dev.hone.tuner.lowering.RandomUpdates;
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
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** Makes the random programs, with the generators of the property tests, and the faulty candidates. */
record CheckCases(Target target, Precompiler precompiler, Path scratch) {
    private static final int SCHEDULES = 3;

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

    /** Each has its default schedule and some random ones. */
    List<CheckCase> random(long seed, int programs) throws IOException {
        Random random = new Random(seed);
        Iterator<GpuMechanism> mechanisms = Iterators.cycle(GpuMechanism.values());
        List<CheckCase> cases = new ArrayList<>();
        for (int index = 0; index < programs; index++) {
            String source = switch (index % 3) {
                case 0 -> new RandomProduct(random).source();
                case 1 -> mechanisms.next().program(random.nextLong());
                default ->
                    RandomProgram.of(
                            random.nextLong(),
                            random.longs(random.nextInt(1, 9)).boxed().toList());
            };
            Plan plan = plan(Map.of("f.tensor", source, "hone.toml", "[kernels.f]\n" + RandomUpdates.setting(source)));
            List<Tunable> knobs = plan.instance()
                    .standard()
                    .on(target.device(), target.threads())
                    .knobs();
            Map<String, String> values = new HashMap<>();
            for (int schedule = 0; schedule < (knobs.isEmpty() ? 1 : SCHEDULES); schedule++) {
                String name = "program %d, schedule %d".formatted(index, schedule);
                cases.add(make(Part.RANDOM, name, plan, values, Optional.empty()));
                knobs.forEach(knob -> values.put(
                        knob.name(),
                        knob.values().get(random.nextInt(knob.values().size()))));
            }
        }
        return cases;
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
