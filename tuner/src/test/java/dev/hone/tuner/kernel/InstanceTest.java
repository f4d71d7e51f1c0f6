package dev.hone.tuner.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.codegen.reference.References;
import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.npy.Npy;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.TensorProgram;
import dev.hone.tuner.project.KernelDirectory;
import dev.hone.tuner.project.Project;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class InstanceTest extends KernelDirectory {
    private static final String SCALE = "[kernels.scale]; shapes = [{ N = 3 }]; tune.B = [8, 0, 2, 1];";
    private static final Shape NONE = Shape.parse("");

    @Test
    void constraintsFilterVariantsAndGuardArguments() {
        Instance instance = first(
                SCALE + "args = { factor = 'count / 2', count = 'N // B' }; constraints = ['B > 0', 'count >= 1']");
        assertThat(instance.variants()).map(Object::toString).containsExactly("{B=2}", "{B=1}");
        assertThat(parameters(instance.program(instance.variants().getLast()))).containsExactly("x: f32[3]");
    }

    @Test
    void withNothingSaidTheKernelIsItsOwnReference() {
        Instance instance = first("[kernels.double]");
        assertThat(instance.variants()).singleElement().isEqualTo(Map.of());
        assertThat(reference(instance).plain())
                .isEqualTo(References.plain(((TensorProgram) instance.standard()).graph())
                        .code());
        assertThat(reference(instance).arguments()).containsExactly(0);
        assertThat(instance.contents()).containsExactly(new Contents.Seeded());
        // RT
    }

    @Test
    void aReferenceTakesTensorsInOrderAndScalarsByName() {
        Instance instance = first(SCALE + "reference = 'flat'; atol = 1");
        assertThat(reference(instance).arguments()).containsExactly(1, 0);
        assertThat(instance.tolerance()).isEqualTo(new Problem.Tolerance.Fixed(0, 1));
        assertThat(reference(first(SCALE + "reference = 'flat'; args.factor = '2.0'"))
                        .arguments())
                .containsExactly(0);
        assertThatThrownBy(() -> first(SCALE + "reference = 'double'"))
                .hasMessageContaining("the reference `double` returns i32[4], where the kernel has f32[3]");
    }

    @Test
    void contentsComeFromBuffersAndTestValues() {
        List<Contents> contents = first(
                        SCALE + "args.factor = 2; buffers.x.fill = -1.5; buffers.count.range = [-128, 128]")
                .contents();
        assertThat(values(contents.get(0))).containsExactly(2.0);
        assertThat(values(contents.get(1))).containsExactly(-1.5, -1.5, -1.5);
        assertThat(contents.get(2)).isEqualTo(new Contents.Range(-128, 128));
    }

    @Test
    void aFileIsConvertedAndMustFitEveryShape() {
        Tensor saved = Npy.allocate(TensorType.of(ElementType.F64, 3), "x");
        saved.elements().set(2, 0.1);
        Npy.write(directory.resolve("more/x.npy"), saved);
        Instance instance = first(SCALE + "buffers.x.file = 'more/x.npy'");
        assertThat(values(instance.contents().get(1))).containsExactly(0.0, 0.0, (double) 0.1f);
        assertThatThrownBy(() -> instance.kernel().at(Shape.parse("N=4")))
                .hasMessageContaining("holds f64[3], but f32[4] is wanted");
        assertThat(new RunOptions(instance.kernel(), NONE, Map.of(), Map.of("x", List.of(4L)))
                        .call()
                        .instance()
                        .contents()
                        .get(1))
                .isEqualTo(new Contents.Seeded());
    }

    @Test
    void onlyAnInstanceThatRunsOnceMayPrint() {
        write("loud.tensor", "func loud(x: f32) -> f32 {\n    print(x)\n    return x\n}\n");
        Project project = Project.load(directory);
        assertThatThrownBy(() -> project.kernel("loud").at(NONE))
                .hasMessageContainingAll("loud.tensor:2:", "cannot print");
        assertThat(new RunOptions(project.kernel("loud"), NONE, Map.of(), Map.of())
                        .call()
                        .instance()
                        .signature()
                        .outputs())
                .hasSize(1);
        assertThat(new RunOptions(project.kernel("main"), NONE, Map.of(), Map.of())
                        .call()
                        .instance()
                        .signature()
                        .outputs())
                .isEmpty();
    }

    @Test
    void aRunsShapesComeFromInputsThenFromTheConfiguration() {
        Kernel gemm = configure("[kernels.gemm]; shapes = [{ M = 1, N = 2, K = 3 }, { M = 4, N = 5, K = 6 }]")
                .kernel("gemm");
        assertThat(new RunOptions(gemm, NONE, Map.of(), Map.of())
                        .call()
                        .instance()
                        .shape())
                .hasToString("M=1,N=2,K=3");
        assertThat(new RunOptions(gemm, NONE, Map.of(), Map.of("a", List.of(4L, 6L)))
                        .call()
                        .instance()
                        .shape())
                .hasToString("M=4,N=5,K=6");
        assertThat(new RunOptions(gemm, Shape.parse("N=9"), Map.of(), Map.of("a", List.of(7L, 8L)))
                        .call()
                        .instance()
                        .shape())
                .hasToString("M=7,N=9,K=8");
        assertThatThrownBy(() -> new RunOptions(gemm, Shape.parse("N=9"), Map.of(), Map.of())
                        .call()
                        .instance())
                .hasMessage("`gemm` needs --shape M=...,K=..., since no configured shape has N=9");
        assertThatThrownBy(() -> new RunOptions(gemm, NONE, Map.of(), Map.of("A", List.of(1L)))
                        .call()
                        .instance())
                .hasMessage("`gemm` has no input named `A`; did you mean `a`?");
    }

    @Test
    void setOverridesTunedValuesAndArguments() {
        Kernel scale =
                configure(SCALE + "args = { factor = 2, count = '1 // 0' }").kernel("scale");
        Map<String, Scalar> set = Map.of(
                "N",
                new Scalar.Int(5),
                "B",
                new Scalar.Int(7),
                "factor",
                new Scalar.Real(0.5),
                "count",
                new Scalar.Int(1));
        Instance instance = new RunOptions(scale, NONE, set, Map.of()).call().instance();
        assertThat(instance.variants()).singleElement().isEqualTo(Map.of());
        assertThat(parameters(instance.standard())).containsExactly("factor: f32", "x: f32[5]");
        assertThat(values(instance.contents().getFirst())).containsExactly(0.5);
        assertThatThrownBy(() -> new RunOptions(scale, Shape.parse("N=4"), set, Map.of())
                        .call()
                        .instance())
                .hasMessageContaining("different values for N");
    }

    private Instance first(String toml) {
        Project project = configure(toml);
        assertThat(project.errors()).isEmpty();
        Kernel kernel = project.kernels().getFirst();
        return kernel.at(kernel.shapes().getFirst());
    }

    private static Reference reference(Instance instance) {
        return (Reference) instance.oracle(Workshop.TARGET.device());
    }

    private static List<String> parameters(Program program) {
        return program.signature().having(Role::isInput).stream()
                .map(each -> each.name() + ": " + each.type())
                .toList();
    }

    private static List<Double> values(Contents contents) {
        Elements elements = ((Contents.Given) contents).tensor().elements();
        return LongStream.range(0, elements.count()).mapToObj(elements::get).toList();
    }
}
