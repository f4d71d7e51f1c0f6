package dev.hone.frontend.ave;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.Forms;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.model.Scalar;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;

/** Specializes test programs. */
final class Kernels {
    static final Geometry GEOMETRY = Geometry.of(List.of(2L, 1L, 1L), List.of(64L, 1L, 1L));

    private Kernels() {}

    /** Some functions, with the imports added. */
    static AveFile parse(String functions) {
        return AveFile.parse(new Source("test.py", "import avelang\nimport avelang.language as al\n" + functions));
    }

    static String function(String name, String parameters, String body) {
        return "@avelang.jit\ndef %s(%s):\n%s".formatted(name, parameters, body.indent(4));
    }

    static SimtKernel kernel(String parameters, String body, Map<String, Scalar> bindings) {
        return specialize(parse(function("kernel", parameters, body)), "kernel", bindings);
    }

    static SimtKernel specialize(AveFile file, String function, Map<String, Scalar> bindings) {
        assertThat(file.diagnostics()).map(Diagnostic::render).isEmpty();
        SimtKernel kernel = file.specialize(function, bindings, GEOMETRY);
        Forms.verify(kernel);
        return kernel;
    }

    static String resource(String name) {
        try (InputStream stream = Kernels.class.getResourceAsStream("/ave/" + name)) {
            return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Map<String, Scalar> bind(String name, long value) {
        return Map.of(name, new Scalar.Int(value));
    }
}
