package dev.hone.frontend.ave;

import static dev.hone.frontend.ave.Kernels.bind;
import static dev.hone.frontend.ave.Kernels.kernel;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParametersTest {
    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            al.f32;  al.f32;  (n, 4);      (4, 1);      f32[3, 4]
            al.f32;  al.f32;  (n, 4);      (1, n);      f32[3, 4]
            al.f32;  al.f32;  (n, 4);      (8, 1);      f32[20]
            al.f32;  al.f32;  (n, 4);      (0, 1);      f32[4]
            al.f32;  al.f32;  (n, (2, 2)); (4, (1, 2)); f32[3, 2, 2]
            al.bf16; al.i32;  (n,);        (1,);        i32[3]
            al.void; al.f16;  (n,);        (1,);        f16[3]
            al.f32;  al.f32;  (n, m);      (m, 1);      none
            al.f32;  al.f32;  (n - 3,);    (1,);        none
            """)
    void infersABufferFromItsLayout(String declared, String used, String shape, String strides, String type) {
        SimtKernel kernel = kernel(
                "p: al.Pointer(%s), n: al.i32, m: al.i32".formatted(declared),
                "t = al.make_tensor(p, %s, al.make_layout(%s, %s))".formatted(used, shape, strides),
                bind("n", 3));
        assertThat(kernel.parameters()).map(SimtKernel.Parameter::name).containsExactly("p", "m");
        assertThat(buffers(kernel).getFirst().type().map(Object::toString).orElse("none"))
                .isEqualTo(type);
    }

    @Test
    void takesTheFurthestOfTheLayoutsThatAreReached() {
        SimtKernel kernel = kernel("p: al.Pointer(al.bf16), WIDE: al.constexpr", """
                words = al.make_tensor(p, al.i32, al.make_layout((8,), (1,)))
                head = al.make_tensor(p, al.bf16, al.make_layout((2, 2), (2, 1)))
                if WIDE:
                    all = al.make_tensor(p, al.bf16, al.make_layout((100,), (1,)))
                """, bind("WIDE", 0));
        assertThat(buffers(kernel).getFirst().type()).contains(TensorType.of(ElementType.BF16, 16));
    }

    @Test
    void followsDescriptorsThroughHelpersToFindRoles() {
        String tensors = Stream.of("source", "target", "both", "sums", "unused")
                .map(name -> name + ": al.Tensor((4,), al.i32)")
                .collect(Collectors.joining(", "));
        AveFile file = Kernels.parse(Kernels.function(
                        "copy",
                        "a: al.Tensor((4,), al.u32), b: al.Tensor((4,), al.u32)",
                        "al.amdgpu.raw_buffer_store_x1(al.amdgpu.raw_buffer_load_x1(a, 0, 0, 0), b, 0, 0, 0)")
                + Kernels.function("kernel", tensors, """
                        copy(al.amdgpu.make_rsrc(source, 16), al.amdgpu.make_rsrc(target, 16))
                        copy(al.amdgpu.make_rsrc(both, 16), al.amdgpu.make_rsrc(target, 16))
                        both[0] = 1
                        al.amdgpu.atomic_add(0, 1, sums, 1)
                        if False:
                            unused[0] = 1
                        """));
        assertThat(buffers(Kernels.specialize(file, "kernel", Map.of())))
                .map(buffer -> (buffer.read() ? "r" : "") + (buffer.written() ? "w" : ""))
                .containsExactly("r", "w", "rw", "rw", "");
    }

    @Test
    void refusesBindingsThatDoNotFit() {
        assertThatThrownBy(() -> kernel("n: al.u32", "pass", bind("n", -1)))
                .hasMessage("test.py:4:12: `n` is of type u32, which cannot hold -1");
        assertThatThrownBy(() -> kernel("n: al.i32", "pass", Map.of("n", new Scalar.Real(0.5))))
                .hasMessageContaining("cannot hold 0.5");
        assertThatThrownBy(() -> kernel("N: al.constexpr", "pass", Map.of()))
                .hasMessageContaining("the constexpr `N` has no value");
        assertThatThrownBy(() -> kernel("N: al.constexpr", "assert N % 32 == 0", bind("N", 48)))
                .hasMessageContaining("this assertion fails");
    }

    @Test
    void aFunctionWithAResultIsNoKernel() {
        AveFile file = Kernels.parse(
                "@avelang.jit\ndef one() -> al.i32:\n    return 1\n@avelang.jit\ndef none() -> al.void:\n    return\n");
        assertThat(Kernels.specialize(file, "none", Map.of()).body()).isEmpty();
        assertThatThrownBy(() -> file.specialize("one", Map.of(), Kernels.GEOMETRY))
                .hasMessageContaining("cannot be launched as a kernel");
    }

    private static List<SimtKernel.BufferParameter> buffers(SimtKernel kernel) {
        return kernel.parameters().stream()
                .filter(SimtKernel.BufferParameter.class::isInstance)
                .map(SimtKernel.BufferParameter.class::cast)
                .toList();
    }
}
