package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Keys;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A function {@code f} that is compiled once for some ranges, and compared at several sizes with the function specialised
 * at each. The runner gives every buffer its true size, between guard pages.
 *
 * @param calls for each comparison, a value of each size
 */
public record RangedCase(String source, List<Extent.Symbol> sizes, List<List<Long>> calls) {
    private static final Pattern RANGE = Pattern.compile("(\\w+)=(\\d+)-(\\d+)(?:~(\\d+))?(?:/(\\d+))?");

    /** Of ranges such as {@code T=1-70,U=16-64~32/8}, where U is typically 32 and always a multiple of 8. */
    public static RangedCase of(String source, String ranges) {
        return of(source, Stream.of(ranges.split(",")).map(RangedCase::parse).toList());
    }

    public static RangedCase of(String source, List<Extent.Symbol> sizes) {
        return of(RangedSource.of(source, sizes));
    }

    public static RangedCase of(RangedSource program) {
        return new RangedCase(program.source(), program.sizes(), program.calls());
    }

    private static Extent.Symbol parse(String range) {
        Matcher parts = RANGE.matcher(range);
        assertThat(parts.matches()).as("%s is a range", range).isTrue();
        long max = Long.parseLong(parts.group(3));
        return new Extent.Symbol(
                parts.group(1),
                Long.parseLong(parts.group(2)),
                max,
                parts.group(4) == null ? max : Long.parseLong(parts.group(4)),
                parts.group(5) == null ? 1 : Long.parseLong(parts.group(5)));
    }

    /** Compared at these sizes instead. With two ranges they are pairs. */
    public RangedCase at(long... values) {
        return new RangedCase(
                source, sizes, Lists.partition(LongStream.of(values).boxed().toList(), sizes.size()));
    }

    public Graph graph() {
        return Workshop.graph(source, Map.of(), sizes);
    }

    /** For this machine's CPU. */
    @SafeVarargs
    public final void assertRightOnCpu(Map<String, String>... configurations) {
        CpuScheduler scheduler = new CpuScheduler(graph(), Workshop.CPU, Workshop.TARGET.threads());
        Map<String, Code> kernels = new LinkedHashMap<>();
        for (Map<String, String> configuration : configurations) {
            kernels.put(configuration.toString(), scheduler.emit(configuration).code());
        }
        assertRight(kernels, Optional.empty());
    }

    /** That the schedule fits the architecture, passes checked mode on the CPU, and gives the reference's result. */
    public Pipeline assertRightOnGpu(Gpu gpu, Map<String, String> configuration) {
        Pipeline pipeline = new GpuScheduler(graph(), gpu).lower(configuration);
        String description = gpu + " " + configuration;
        assertThat(pipeline.launches())
                .as("%s%n%s", this, description)
                .allSatisfy(launch -> GpuWorkshop.assertFits(launch.kernel(), gpu));
        EmittedKernel checked = GpuWorkshop.emulated(pipeline, gpu).checked();
        compare(Map.of(description, checked.code()), Optional.of(gpu), outcome -> GpuWorkshop.fault(outcome, checked));
        return pipeline;
    }

    /** Of kernels for {@link #graph}, by their descriptions, with the tolerance of a GPU if one is given. */
    public void assertRight(Map<String, Code> kernels, Optional<Gpu> gpu) {
        compare(kernels, gpu, _ -> "");
    }

    private void compare(Map<String, Code> kernels, Optional<Gpu> gpu, Function<Outcome, String> explanation) {
        List<String> descriptions = List.copyOf(kernels.keySet());
        List<Code> codes = descriptions.stream().map(kernels::get).toList();
        List<Problem> problems = calls.stream().map(call -> problem(call, gpu)).toList();
        Workshop.perform(new Job.Compile(
                Stream.concat(codes.stream(), problems.stream().flatMap(problem -> problem.oracle().kernels().stream()))
                        .toList(),
                Workshop.TIMEOUT));
        for (int call = 0; call < calls.size(); call++) {
            String where = "%s%nat %s".formatted(this, calls.get(call));
            // A final's further inputs test the arithmetic, which is the same at every size.
            List<Outcome> outcomes = call + 1 < calls.size()
                    ? Workshop.trials(problems.get(call), codes)
                    : finals(problems.get(call), codes, where);
            assertThat(outcomes).as("%s", where).hasSameSizeAs(codes);
            Streams.forEachPair(
                    outcomes.stream(),
                    descriptions.stream(),
                    (outcome, description) -> assertThat(outcome)
                            .as(() -> "%s%n%s%n%s".formatted(where, description, explanation.apply(outcome)))
                            .isInstanceOf(Outcome.Measured.class));
        }
    }

    private static List<Outcome> finals(Problem problem, List<Code> codes, String where) {
        Report report = Workshop.finals(problem, codes);
        assertThat(report).as("%s", where).isInstanceOf(Report.Finals.class);
        return ((Report.Finals) report)
                .trials().stream()
                        .sorted(Comparator.comparingInt(trial -> Integer.parseInt(trial.candidate())))
                        .map(Report.Trial::outcome)
                        .toList();
    }

    /** That of the function at one size, with the sizes as further inputs that the reference does not take. */
    public Problem problem(List<Long> call, Optional<Gpu> gpu) {
        List<String> names = sizes.stream().map(Extent.Symbol::name).toList();
        Map<String, Scalar> bindings = IntStream.range(0, names.size())
                .boxed()
                .collect(Collectors.toMap(names::get, index -> new Scalar.Int(call.get(index))));
        Problem exact = Workshop.problem(Workshop.graph(source, bindings, List.of()), gpu, new Contents.Seeded());
        List<Contents> contents = new ArrayList<>(exact.contents());
        List<Domain> domains = new ArrayList<>(exact.domains());
        for (long size : call) {
            contents.add(new Contents.Given(Workshop.tensor(TensorType.of(ElementType.I64), _ -> (double) size)));
            domains.add(Domain.ANY);
        }
        return Keys.keyed(
                new Problem(
                        "",
                        exact.signature().withSizes(names),
                        contents,
                        domains,
                        exact.oracle(),
                        exact.tolerance(),
                        exact.cache()),
                Optional.empty(),
                Workshop.TARGET);
    }

    @Override
    public String toString() {
        return sizes.stream()
                .map(size -> "%s=%d-%d~%d/%d"
                        .formatted(size.name(), size.min(), size.max(), size.typical(), size.multipleOf()))
                .collect(Collectors.joining(",", source + "\nwith ", ""));
    }
}
