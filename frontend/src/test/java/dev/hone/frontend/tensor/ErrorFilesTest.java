package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.model.Scalar;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * In each file under {@code errors/}, a line that ends in {@code //~ a | b} has exactly one error, whose message and
 * notes hold {@code a} and {@code b}. No other line has any.
 */
class ErrorFilesTest {
    private static final String MARKER = "//~ ";

    static List<Path> files() throws IOException, URISyntaxException {
        try (Stream<Path> files =
                Files.list(Path.of(ErrorFilesTest.class.getResource("/errors").toURI()))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("files")
    void reportsTheMarkedErrors(Path file) throws IOException {
        String text = Files.readString(file);
        List<String> lines = text.lines().toList();
        List<Diagnostic> errors = TensorFile.parse(new Source(file.getFileName().toString(), text))
                .diagnostics();
        assertThat(errors)
                .withFailMessage(() -> "errors are not on the marked lines:\n" + new CompileException(errors).render())
                .map(error -> error.span().line())
                .isEqualTo(IntStream.rangeClosed(1, lines.size())
                        .filter(line -> lines.get(line - 1).contains(MARKER))
                        .boxed()
                        .toList());
        assertThat(errors).allSatisfy(error -> {
            String line = lines.get(error.span().line() - 1);
            assertThat(error.message() + "\n" + String.join("\n", error.notes()))
                    .contains(line.substring(line.indexOf(MARKER) + MARKER.length())
                            .split(" \\| ", -1));
        });
    }

    /** As while a file is being typed. */
    @ParameterizedTest
    @MethodSource("files")
    void survivesRandomEdits(Path file) throws IOException {
        String original = Files.readString(file).replaceAll("//[^\n]*", "");
        Random random = new Random(1);
        for (int trial = 0; trial < 100; trial++) {
            StringBuilder text = new StringBuilder(original);
            int start = random.nextInt(text.length() - 12);
            int from = random.nextInt(text.length() - 12);
            text.replace(start, start + random.nextInt(12), original.substring(from, from + random.nextInt(6)));
            TensorFile edited = Graphs.parse(trial % 10 == 0 ? original.substring(0, start) : text.toString());
            for (Diagnostic error : edited.diagnostics()) {
                assertThat(error.render()).contains(": error: ", "^");
            }
            for (FunctionHeader function : edited.functions()) {
                try {
                    assertThat(edited.specialize(
                                            function.name(), Map.of("M", new Scalar.Int(2), "N", new Scalar.Int(4)))
                                    .body())
                            .isNotNull();
                } catch (CompileException e) {
                    assertThat(e.diagnostics()).isNotEmpty();
                }
            }
        }
    }
}
