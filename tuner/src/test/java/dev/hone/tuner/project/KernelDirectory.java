package dev.hone.tuner.project;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A directory of functions for tests to configure. */
public abstract class KernelDirectory {
    @TempDir
    protected Path directory;

    @BeforeEach
    protected void writeFunctions() {
        write("gemm.tensor", """
                func gemm(M: constexpr, N: constexpr, K: constexpr, a: f32[M, K], b: f32[K, N]) -> f32[M, N] {
                    return matmul(a, b)
                }
                """);
        write("more/scale.tensor", """
                func scale(N: constexpr, B: constexpr, factor: f32, x: f32[N], count: i8) -> f32[N] {
                    return x * factor
                }
                func flat(N: constexpr, input: f32[1, N], factor: f32) -> f32[1, N] {
                    return input * factor
                }
                func double(x: i32[4]) -> i32[4] {
                    return x + x
                }
                func main() {
                    print(double([1, 2, 3, 4]))
                }
                """);
    }

    protected Path write(String name, String text) {
        try {
            Files.createDirectories(directory.resolve(name).getParent());
            return Files.writeString(directory.resolve(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** In {@code toml}, a semicolon stands for a line break. */
    protected Project configure(String toml) {
        write("hone.toml", toml.replaceAll("; *", "\n"));
        return Project.load(directory);
    }
}
