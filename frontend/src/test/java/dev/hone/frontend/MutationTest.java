package dev.hone.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Scalar;
import dev.hone.testing.Seeds;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever is done to a file of either language, reading it ends in a result or in diagnostics.
 */
@Timeout(600)
class MutationTest {
    private static final int TRIALS = 150;
    private static final Pattern TOKEN = Pattern.compile("\\w+|\\n *|\\S");
    private static final List<String> STRANGE = List.of(
            "0",
            "-1",
            "1.5",
            "()",
            "None",
            "99999999999",
            "1e999",
            "\"",
            "'''",
            "\\",
            "\t",
            "\u0000",
            "\u00e9",
            "\ud83d\ude00",
            "\n");
    private static final Map<String, Scalar> BINDINGS = Map.of(
            "M",
            new Scalar.Int(2),
            "N",
            new Scalar.Int(4),
            "WIDTH",
            new Scalar.Int(8),
            "BIG",
            new Scalar.Bool(false),
            "EPSILON",
            new Scalar.Real(0.5),
            "DEPTH",
            new Scalar.Int(1),
            "rows",
            new Scalar.Int(2));
    private static final Geometry GEOMETRY = Geometry.of(List.of(2L, 1L, 1L), List.of(4L, 2L, 1L));

    static Stream<Path> files() throws IOException, URISyntaxException {
        Path sound = Path.of(MutationTest.class.getResource("/ave").toURI());
        return Stream.concat(
                ErrorFilesTest.files().stream(),
                Stream.of(sound.resolve("host.py"), sound.resolve("derived.py"), sound.resolve("builtins.py")));
    }

    @ParameterizedTest
    @MethodSource("files")
    @Tag(Seeds.TAG)
    void survivesRandomEdits(Path file) throws IOException {
        boolean isAve = file.toString().endsWith(".py");
        String original = Files.readString(file).replaceAll(isAve ? "#[~!].*" : "//.*", "");
        Seeds.forEach(TRIALS, (_, random) -> {
            String text = original;
            for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
                text = mutated(text, random);
            }
            Source source = new Source("edited", text);
            try {
                if (isAve) {
                    AveFile parsed = AveFile.parse(source);
                    assertPositioned(parsed.diagnostics());
                    parsed.functions()
                            .forEach(function -> attempt(() -> Forms.verify(
                                    parsed.specialize(function.header().name(), BINDINGS, GEOMETRY))));
                } else {
                    TensorFile parsed = TensorFile.parse(source);
                    assertPositioned(parsed.diagnostics());
                    parsed.functions().forEach(function -> attempt(() -> parsed.specialize(function.name(), BINDINGS)));
                }
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("failed on:\n" + text, e);
            }
        });
    }

    /** Edits of whole words and lines often leave valid syntax, and so reach the later passes. */
    private static String mutated(String text, Random random) {
        List<MatchResult> tokens = TOKEN.matcher(text).results().toList();
        if (tokens.isEmpty()) {
            return text;
        }
        MatchResult target = tokens.get(random.nextInt(tokens.size()));
        String before = text.substring(0, target.start());
        String after = text.substring(target.end());
        List<String> lines = new ArrayList<>(text.lines().toList());
        return switch (random.nextInt(10)) {
            case 0 -> before;
            case 1 -> before + after;
            case 2 -> before + STRANGE.get(random.nextInt(STRANGE.size())) + after;
            case 3 ->
                before
                        + text.substring(random.nextInt(text.length()))
                                .lines()
                                .findFirst()
                                .orElse("")
                        + after;
            case 4 -> {
                Collections.swap(lines, random.nextInt(lines.size()), random.nextInt(lines.size()));
                yield String.join("\n", lines);
            }
            default -> {
                List<MatchResult> alike = tokens.stream()
                        .filter(token -> Math.abs(token.start() - target.start()) < 500
                                && token.group().matches("\\w+")
                                        == target.group().matches("\\w+"))
                        .toList();
                yield before + alike.get(random.nextInt(alike.size())).group() + after;
            }
        };
    }

    private static void attempt(Runnable specialization) {
        try {
            specialization.run();
        } catch (CompileException e) {
            assertPositioned(e.diagnostics());
        }
    }

    private static void assertPositioned(List<Diagnostic> errors) {
        errors.forEach(error -> assertThat(error.render()).startsWith("edited:").contains(": error: ", "^"));
    }
}
