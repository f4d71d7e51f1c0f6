package dev.hone.tuner.driver;

import static dev.hone.model.ElementType.BF16;
import static dev.hone.model.ElementType.F16;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I16;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.I8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The double's arithmetic, on the PTX that LLVM emits, gives what LLVM's own constant folder gives. */
class PtxArithmeticTest {
    private static final int SAMPLES = 32;
    private static final List<ElementType> INTEGERS = List.of(I8, I16, I32, I64);
    private static final List<ElementType> FLOATS = List.of(F16, BF16, F32, F64);
    private static final double[] EDGES = {
        0, -0.0, 1, -1, 0.5, 1.5, -2.5, 6e-8, 65504, 65520, 1e-40, 3e38, 0x1p31, -0x1p63, 1 / 0.0, -1 / 0.0, 0 / 0.0
    };

    /** LLVM IR from %x, %y and %z of the type T to %r of the type R. Steps are split by semicolons. */
    private record Case(ElementType from, ElementType to, int lanes, String steps) {}

    @Test
    @Tag(Seeds.TAG)
    void agreesWithConstantFolding(@TempDir Path directory) {
        Seeds.forEach(1, (_, random) -> compare(directory, random));
    }

    private static void compare(Path directory, Random random) throws IOException {
        List<Case> cases = cases();
        List<Tensor> inputs = new ArrayList<>();
        StringBuilder module = new StringBuilder("target triple = \"nvptx64-nvidia-cuda\"\n");

        for (Case each : cases) {
            inputs.add(samples(each, random));
            module.append(functions(inputs.size() - 1, each, inputs.getLast().elements()));
        }
        Files.writeString(directory.resolve("cases.ll"), module);
        tool(directory, "opt", "-passes=always-inline,instsimplify,globaldce", "cases.ll", "-o", "cases.bc");
        List<String> kernels = List.of(tool(directory, "llc", "-mcpu=sm_90", "-mattr=+ptx80", "cases.bc", "-o", "-")
                .split("(?=\\.visible \\.entry)"));
        Pattern computation = Pattern.compile("(?m)^\\s+(?!ld\\.param|cvta|st\\.|mov\\.|ret;)[a-z]");
        for (int index = 0; index < cases.size(); index++) {
            String computed = kernels.get(1 + 2 * index);
            String folded = kernels.get(2 + 2 * index);
            Case each = cases.get(index);
            assertThat(folded).as("%s is folded", each).doesNotContainPattern(computation);
            assertThat(run(kernels.getFirst() + computed, "computed" + index, SAMPLES, each, inputs.get(index)))
                    .as("%s%n%s", each, computed)
                    .isEqualTo(run(kernels.getFirst() + folded, "folded" + index, 1, each, inputs.get(index)));
        }
    }

    private static List<Case> cases() {
        List<Case> cases = new ArrayList<>();
        for (ElementType type : INTEGERS) {
            int top = 8 * type.bytes() - 1;
            List<String> steps = new ArrayList<>();
            words("add sub mul and or xor").forEach(op -> steps.add(op + " T %x, %y"));
            words("shl lshr ashr").forEach(op -> steps.add("%%n = and T %%y, %d; %s T %%x, %%n".formatted(top, op)));
            words("udiv urem sdiv srem").forEach(op -> {
                steps.add("%%e = and T %%y, -3; %%n = or T %%e, 1; %s T %%x, %%n".formatted(op));
                steps.add(op + " T %x, 7");
            });
            words("smin umax").forEach(op -> steps.add("call T @llvm." + op + "(T %x, T %y)"));
            words("abs ctlz cttz").forEach(op -> steps.add("call T @llvm." + op + "(T %x, i1 0)"));
            words("ctpop bitreverse").forEach(op -> steps.add("call T @llvm." + op + "(T %x)"));
            words("fshl fshr").forEach(op -> steps.add("call T @llvm." + op + "(T %x, T %y, T %z)"));
            words("ne slt uge").forEach(op -> steps.add("%c = icmp " + op + " T %x, %y; select i1 %c, T %x, T %z"));
            steps.add("%p = mul T %x, %y; add T %p, %z");
            steps.add("%s = lshr T %x, 3; and T %s, 7");
            steps.add("%s = shl T %x, 2; ashr T %s, 5");
            steps.forEach(each -> cases.add(new Case(type, type, 1, each)));
            for (ElementType real : FLOATS) {
                words("sitofp uitofp").forEach(op -> cases.add(new Case(type, real, 1, op + " T %x to R")));
                words("fptosi fptoui")
                        .forEach(op -> cases.add(new Case(real, type, 1, "call R @llvm." + op + ".sat(T %x)")));
            }
        }
        cases.add(new Case(I32, I64, 1, "%a = sext T %x to R; %b = sext T %y to R; mul R %a, %b"));
        cases.add(new Case(I32, I32, 1, "call T @llvm.bswap(T %x)"));
        cases.add(new Case(I8, I8, 4, "add T %x, %y"));
        cases.add(new Case(I8, I32, 4, "sext T %x to R"));
        cases.add(new Case(I16, I16, 2, "%s = add T %x, %y; call T @llvm.smax(T %s, T %z)"));
        for (ElementType type : FLOATS) {
            for (int lanes = 1; lanes <= (type.isHalf() ? 2 : 1); lanes++) {
                List<String> steps = new ArrayList<>(List.of("fneg T %x", "call T @llvm.fma(T %x, T %y, T %z)"));
                words("fadd fsub fmul fdiv").forEach(op -> steps.add(op + " T %x, %y"));
                words("minimum maximum copysign").forEach(op -> steps.add("call T @llvm." + op + "(T %x, T %y)"));
                // LLVM does not fold rint for bf16.
                words("fabs floor ceil trunc" + (type == BF16 ? "" : " rint"))
                        .forEach(op -> steps.add("call T @llvm." + op + "(T %x)"));
                words("oeq one olt uge uno")
                        .forEach(op -> steps.add("%c = fcmp " + op + " T %x, %y; select C %c, T %x, T %z"));
                for (String each : steps) {
                    cases.add(new Case(type, type, lanes, each));
                }
            }
            for (ElementType wider : FLOATS) {
                if (wider.bytes() > type.bytes()) {
                    cases.add(new Case(type, wider, 2, "fpext T %x to R"));
                    cases.add(new Case(wider, type, 2, "fptrunc T %x to R"));
                }
            }
        }
        return cases;
    }

    private static Stream<String> words(String text) {
        return Stream.of(text.split(" "));
    }

    private static Tensor samples(Case each, Random random) {
        ElementType type = each.from;
        long count = 3L * SAMPLES * each.lanes;
        // LLVM does not fold the rounding of a signalling NaN.
        boolean needsQuietNans = each.steps.matches(".*llvm\\.(floor|ceil|trunc|rint).*");
        Tensor tensor = new Tensor(TensorType.of(type, count), new byte[(int) count * type.bytes()]);
        for (long index = 0; index < count; index++) {
            int kind = random.nextInt(3);
            if (kind == 0 || !type.isFloat()) {
                tensor.elements().setBits(index, random.nextLong() >> (kind == 0 ? 0 : random.nextInt(64)));
            } else {
                tensor.elements()
                        .set(index, kind == 1 ? EDGES[random.nextInt(EDGES.length)] : 40 * random.nextGaussian());
            }
            if (needsQuietNans && Double.isNaN(tensor.elements().get(index))) {
                tensor.elements().set(index, Double.NaN);
            }
        }
        return tensor;
    }

    /** A kernel whose threads each compute a sample, and one that has all the samples as constants. */
    private static String functions(int number, Case each, Elements samples) {
        StringBuilder constants = new StringBuilder();
        for (int sample = 0; sample < SAMPLES; sample++) {
            List<String> operands = new ArrayList<>();
            for (int operand = 0; operand < 3; operand++) {
                List<String> lanes = new ArrayList<>();
                for (int lane = 0; lane < each.lanes; lane++) {
                    long bits = samples.bits((3L * sample + operand) * each.lanes + lane);
                    int unused = 64 - 8 * each.from.bytes();
                    lanes.add("%s bitcast (i%d %d to %1$s)"
                            .formatted(name(each.from), 64 - unused, bits << unused >> unused));
                }
                operands.add(each.lanes == 1 ? lanes.getFirst() : "T <" + String.join(", ", lanes) + ">");
            }
            constants.append(
                    "call void @case#(ptr %%out, i32 %d, %s)\n".formatted(sample, String.join(", ", operands)));
        }
        List<String> steps = List.of(each.steps.split("; "));
        return """
                define internal void @case#(ptr %%out, i32 %%i, T %%x, T %%y, T %%z) alwaysinline {
                %s
                %%r = %s
                %%place = getelementptr R, ptr %%out, i32 %%i
                store R %%r, ptr %%place
                ret void
                }
                define ptx_kernel void @computed#(ptr %%in, ptr %%out) {
                %%i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
                %%place = getelementptr {T, T, T}, ptr %%in, i32 %%i
                %%all = load {T, T, T}, ptr %%place
                %%x = extractvalue {T, T, T} %%all, 0
                %%y = extractvalue {T, T, T} %%all, 1
                %%z = extractvalue {T, T, T} %%all, 2
                call void @case#(ptr %%out, i32 %%i, T %%x, T %%y, T %%z)
                ret void
                }
                define ptx_kernel void @folded#(ptr %%in, ptr %%out) {
                %sret void
                }
                """.formatted(String.join("\n", steps.subList(0, steps.size() - 1)), steps.getLast(), constants)
                .replace("#", Integer.toString(number))
                .replace("T", vector(name(each.from), each.lanes))
                .replace("R", vector(name(each.to), each.lanes))
                .replace("C", vector("i1", each.lanes));
    }

    private static String vector(String scalar, int lanes) {
        return lanes == 1 ? scalar : "<%d x %s>".formatted(lanes, scalar);
    }

    private static String name(ElementType type) {
        return Map.of(F16, "half", BF16, "bfloat", F32, "float", F64, "double").getOrDefault(type, type.toString());
    }

    private static String tool(Path directory, String name, String... arguments) {
        Stream<String> program = Stream.of(Workshop.TOOLCHAIN.path(name).toString());
        return Programs.run(
                directory,
                Map.of(),
                Stream.concat(program, Stream.of(arguments)).toList());
    }

    /** As numbers, so that all NaNs are alike. */
    private static List<Number> run(String ptx, String kernel, long threads, Case each, Tensor input) {
        TensorType result = TensorType.of(each.to, (long) SAMPLES * each.lanes);
        Signature signature =
                Signature.ofFunction(List.of(new Signature.Parameter("in", input.type(), Role.IN)), List.of(result));
        GpuCode code = new GpuCode(
                Gpu.SM_90,
                "",
                0,
                List.of(new GpuLaunch(kernel, Extent.listOf(List.of(1L, 1L, 1L)), List.of(threads, 1L, 1L), 0, false)));
        Elements elements = DriverDouble.run(ptx, code, signature, List.of(input))
                .outputs()
                .getFirst()
                .elements();
        List<Number> numbers = new ArrayList<>();
        for (long index = 0; index < elements.count(); index++) {
            numbers.add(each.to.isFloat() ? (Number) elements.get(index) : (Number) elements.bits(index));
        }
        return numbers;
    }
}
