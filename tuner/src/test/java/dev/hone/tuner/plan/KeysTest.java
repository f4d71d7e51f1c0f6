package dev.hone.tuner.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Cache;
import dev.hone.model.Checked;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.CpuCode;
import dev.hone.model.CpuDevice;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuDevice;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.model.Window;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.project.Project;
import java.lang.reflect.RecordComponent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * A key that changes makes every user tune again. New values belong here only when the checks or the code have changed in
 * substance, and not for a new field or another spelling of the same MLIR.
 */
class KeysTest {
    private static final Target TARGET = new Target(
            new CpuDevice("cpu-haswell", "A CPU", "haswell", List.of("avx2", "fma"), 256, 16, 32768, 262144),
            "LLVM 22",
            Long.MAX_VALUE,
            2,
            Duration.ofMillis(10));

    @ParameterizedTest
    @CsvSource({"../kernels, softmax, d95c6e98187588d1", "../kernels/ave, axpy_in_place, 979a07ce2eb7bd52"})
    void resultsThatUsersHaveStoredStayCurrent(Path project, String name, String key) {
        Kernel kernel = Project.load(project).kernel(name);
        Plan plan = new Plan(kernel.at(kernel.shapes().getFirst()), TARGET);
        assertThat(plan.candidate(plan.safeDefault()).key()).startsWith(key);
    }

    /** The compiler asks for every component to be named, and this for each to be used. */
    @Test
    void everyComponentChangesTheKeyButThoseThatCannotChangeAResult() {
        TensorType type = TensorType.of(ElementType.F32, 4);
        Code cpu = new CpuCode(List.of(new CpuCode.External("f", "llvm.func @f()")), List.of("text"), 64);
        Code gpu = new GpuCode(
                Gpu.SM_80, "text", 64, List.of(new GpuLaunch("f", Extent.listOf(List.of(1L)), List.of(2L), 3, true)));
        Checked checked = new Checked("key", new Code.Precompiled("digest", 0), List.of(), Extent.ONE, true);
        Reference.Traits traits = new Reference.Traits(true, true, true, 1, 2, 3, 4);
        Signature signature =
                new Signature(Stream.<Scalar>of(new Scalar.Int(1), new Scalar.Real(1), new Scalar.Bool(true))
                        .map(fill -> new Signature.Parameter(
                                "p",
                                type,
                                Role.OUT,
                                Optional.of(fill),
                                Optional.of(new Window(List.of(Extent.of(2)), List.of(Extent.of(3))))))
                        .toList());
        Contents.Range range = new Contents.Range(0, 1);
        List<Contents> contents = List.of(range, new Contents.Given(new Tensor(type, new byte[16])));
        List<Domain> domains = List.of(new Domain(Optional.of(range), List.of(0.5), Optional.of(0.25)));
        record Keyed(Problem problem, Target target) {}
        Stream<Keyed> samples = Stream.of(
                new Keyed(
                        new Problem(
                                "",
                                signature,
                                contents,
                                domains,
                                new Reference(cpu, gpu, List.of(0), traits, List.of("check")),
                                new Problem.Tolerance.Derived(1),
                                Cache.WARM),
                        TARGET),
                new Keyed(
                        new Problem(
                                "",
                                signature,
                                contents,
                                domains,
                                new Oracle.Baseline(checked, checked.code(), traits),
                                new Problem.Tolerance.Fixed(1, 2),
                                Cache.WARM),
                        new Target(GpuDevice.anyOf(Gpu.SM_80), "LLVM 22", 1, 1, Duration.ZERO)));
        Function<Object, String> key =
                value -> Keys.keyed(((Keyed) value).problem, Optional.empty(), ((Keyed) value).target)
                        .key();

        assertThat(samples.flatMap(sample -> changes("", sample)
                        .filter(change -> key.apply(change.value).equals(key.apply(sample)))
                        .map(Change::path)))
                .containsOnly(
                        ".problem.key",
                        ".problem.signature.parameters.name",
                        ".problem.oracle.checked.code.digest",
                        ".problem.oracle.checked.code.scratchBytes",
                        ".problem.oracle.checked.blocks.constant",
                        ".problem.oracle.checked.dataDependent",
                        ".problem.oracle.plain.digest",
                        ".problem.oracle.plain.scratchBytes",
                        ".target.memoryBytes");
    }

    private record Change(String path, Object value) {}

    /** For each leaf of a value, a copy in which only that differs. */
    private static Stream<Change> changes(String path, Object value) {
        return switch (value) {
            case Record record -> {
                RecordComponent[] components = record.getClass().getRecordComponents();
                List<Object> parts = Stream.of(components)
                        .map(component -> ReflectionSupport.invokeMethod(component.getAccessor(), record))
                        .toList();
                yield changes(
                        parts, index -> path + "." + components[index].getName(), changed -> rebuilt(record, changed));
            }
            case List<?> list -> changes(list, _ -> path, changed -> changed);
            case Optional<?> optional ->
                changes(optional.stream().toList(), _ -> path, changed -> Optional.of(changed.getFirst()));
            default -> Stream.of(new Change(path, other(value)));
        };
    }

    private static Stream<Change> changes(List<?> parts, IntFunction<String> path, Function<List<?>, Object> whole) {
        return IntStream.range(0, parts.size())
                .boxed()
                .flatMap(index -> changes(path.apply(index), parts.get(index)).map(change -> {
                    List<Object> changed = new ArrayList<>(parts);
                    changed.set(index, change.value);
                    return new Change(change.path, whole.apply(changed));
                }));
    }

    private static Object rebuilt(Record record, List<?> parts) {
        try {
            return record.getClass()
                    .getDeclaredConstructor(Stream.of(record.getClass().getRecordComponents())
                            .map(RecordComponent::getType)
                            .toArray(Class<?>[]::new))
                    .newInstance(parts.toArray());
        } catch (ReflectiveOperationException error) {
            throw new LinkageError(record.getClass().getName(), error);
        }
    }

    private static Object other(Object leaf) {
        return switch (leaf) {
            case String text -> text + "x";
            case Boolean flag -> !flag;
            case Integer number -> number + 1;
            case Long number -> number + 1;
            case Double number -> number + 1;
            case Duration time -> time.plusNanos(1);
            case byte[] bytes -> Arrays.copyOf(new byte[] {1}, bytes.length);
            case Enum<?> constant ->
                Stream.of(constant.getDeclaringClass().getEnumConstants())
                        .filter(each -> !each.equals(constant))
                        .findFirst()
                        .orElseThrow();
            default -> throw new IllegalArgumentException("cannot change " + leaf);
        };
    }
}
