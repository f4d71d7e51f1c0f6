package dev.hone.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * In each file under {@code errors/}, a line that ends in the comment {@code ~ a | b} has exactly one error, whose message
 * and notes hold {@code a} and {@code b}. No other line has any. A comment that starts with {@code !} marks a warning.
 */
class ErrorFilesTest {
    private record Finding(int line, String text) {}

    static List<Path> files() throws IOException, URISyntaxException {
        try (Stream<Path> files =
                Files.list(Path.of(ErrorFilesTest.class.getResource("/errors").toURI()))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("files")
    void reportsWhatIsMarked(Path file) throws IOException {
        Source source = new Source(file.getFileName().toString(), Files.readString(file));
        if (source.name().endsWith(".tensor")) {
            assertMarked(
                    source,
                    "//~ ",
                    TensorFile.parse(source).diagnostics().stream()
                            .map(Diagnostic::render)
                            .toList());
        } else {
            AveFile parsed = AveFile.parse(source);
            assertMarked(
                    source,
                    "#~ ",
                    parsed.diagnostics().stream().map(Diagnostic::render).toList());
            assertMarked(source, "#! ", parsed.warnings());
        }
    }

    private static void assertMarked(Source source, String marker, List<String> rendered) {
        List<String> lines = source.text().lines().toList();
        List<Finding> findings = rendered.stream()
                .map(text -> finding(text.substring(source.name().length() + 1)))
                .toList();
        assertThat(findings)
                .as(() -> String.join("\n\n", rendered))
                .map(Finding::line)
                .isEqualTo(IntStream.rangeClosed(1, lines.size())
                        .filter(line -> lines.get(line - 1).contains(marker))
                        .boxed()
                        .toList());
        assertThat(findings).allSatisfy(finding -> {
            String line = lines.get(finding.line() - 1);
            assertThat(finding.text())
                    .contains(line.substring(line.indexOf(marker) + marker.length())
                            .split(" \\| ", -1));
        });
    }

    /** Drops the excerpt, which holds the marker itself. */
    private static Finding finding(String fromLineNumber) {
        List<String> lines = fromLineNumber.lines().toList();
        return new Finding(
                Integer.parseInt(fromLineNumber.substring(0, fromLineNumber.indexOf(':'))),
                lines.getFirst() + "\n" + String.join("\n", lines.subList(3, lines.size())));
    }
}
