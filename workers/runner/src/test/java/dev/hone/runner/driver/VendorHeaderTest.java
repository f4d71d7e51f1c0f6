package dev.hone.runner.driver;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hone.model.DriverFunction;
import dev.hone.model.Gpu;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Has a C++ compiler compare every call and constant with the vendor's header, where that is installed. */
class VendorHeaderTest {
    private static final String PRELUDE = """
            #include <string_view>
            #include <type_traits>
            template <int...> struct Sizes {};
            template <class A> constexpr int passed = std::is_floating_point_v<A> ? -1 : std::is_same_v<A, unsigned char> ? 4 : int(sizeof(A));
            template <class R, class... A> Sizes<sizeof(R), passed<A>...> sizes(R (*)(A...));
            #define QUOTED(name) #name
            #define SYMBOL(name) std::string_view(QUOTED(name))
            """;

    @TempDir
    Path directory;

    @Test
    void cuda() throws Exception {
        check(Gpu.Vendor.CUDA, System.getenv().getOrDefault("CUDA_HOME", "/usr/local/cuda"), "cuda.h", "");
    }

    @Test
    void hip() throws Exception {
        check(
                Gpu.Vendor.HIP,
                System.getenv().getOrDefault("ROCM_PATH", "/opt/rocm"),
                "hip/hip_runtime_api.h",
                """
                static_assert(sizeof(hipDeviceProp_tR0600) == %d && offsetof(hipDeviceProp_tR0600, gcnArchName) == %d);
                """.formatted(Card.PROPERTIES_BYTES, Card.ARCHITECTURE_OFFSET));
    }

    private void check(Gpu.Vendor vendor, String home, String header, String more) throws Exception {
        Path include = Path.of(home, "include");
        assumeTrue(Files.exists(include.resolve(header)), header + " is not installed");
        StringBuilder source = new StringBuilder("#include <" + header + ">\n" + PRELUDE + more);
        for (DriverFunction call : DriverFunction.values()) {
            String symbol = call.symbol(vendor);
            if (symbol.isEmpty()) {
                continue;
            }
            String sizes = Native.type(call.signature()).argumentLayouts().stream()
                    .map(layout -> ", " + layout.byteSize())
                    .collect(joining());
            source.append("static_assert(std::is_same_v<decltype(sizes(%s)), Sizes<4%s>>);\n".formatted(symbol, sizes));
            // Only CUDA 12.8 has the second version of this one, whose parameters are the same.
            if (call != DriverFunction.ELAPSED) {
                source.append("static_assert(SYMBOL(%s) == \"%1$s\");\n".formatted(symbol));
            }
        }
        for (Constant constant : Constant.values()) {
            if (!constant.name(vendor).isEmpty()) {
                source.append("static_assert(%s == %d);\n".formatted(constant.name(vendor), constant.value(vendor)));
            }
        }
        Process compiler = new ProcessBuilder(
                        "g++",
                        "-std=c++17",
                        "-fsyntax-only",
                        "-D__HIP_PLATFORM_AMD__",
                        "-D__HIP_DISABLE_CPP_FUNCTIONS__",
                        "-I" + include,
                        Files.writeString(directory.resolve("check.cpp"), source)
                                .toString())
                .redirectErrorStream(true)
                .start();
        String said = compiler.inputReader().readAllAsString();
        assertThat(compiler.waitFor()).as(said).isZero();
    }
}
