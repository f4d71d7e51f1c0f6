package dev.hone.tuner.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hone.tuner.output.OutputDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The report's place in an export's directory. It gives way to a user's file of its name. */
public final class ReportFile {
    public static final String NAME = "report.html";

    private static final String OTHER_NAME = "hone-" + NAME;
    static final List<String> NAMES = List.of(NAME, OTHER_NAME);

    private static final Pattern OPENING = Pattern.compile(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n(<meta .*\n)+<title>.*Hone report</title>\n<link rel=\"icon\"");
    private static final String ENDING = "})();\n</script>\n</body>\n</html>\n";

    private ReportFile() {}

    /** Returns where it went. */
    public static Path write(Path directory, byte[] page) {
        return OutputDirectory.locked(directory, out -> {
            OutputDirectory.File file = place(out, page);
            out.commit(List.of(file), List.of(file.path().equals(NAME) ? OTHER_NAME : NAME));
            return out.resolve(file.path());
        });
    }

    /** Notes a page that the user had Hone write under the usual name, so that the next run replaces it. */
    public static void adopt(Path directory, byte[] page) throws IOException {
        if (OutputDirectory.isIndexed(directory)) {
            try (OutputDirectory out = OutputDirectory.open(directory)) {
                out.adopt(List.of(new OutputDirectory.File(NAME, page)));
            }
        }
    }

    static OutputDirectory.File place(OutputDirectory out, byte[] page) throws IOException {
        out.adopt(unindexed(out).stream().toList());
        OutputDirectory.File usual = new OutputDirectory.File(NAME, page);
        return out.isInTheWay(usual) ? new OutputDirectory.File(OTHER_NAME, page) : usual;
    }

    /** A report that the directory's list does not have, as from an earlier release, is known by its two ends. */
    static Optional<OutputDirectory.File> unindexed(OutputDirectory out) throws IOException {
        if (NAMES.stream().anyMatch(out.written()::contains)) {
            return Optional.empty();
        }
        return out.read(NAME)
                .filter(bytes -> {
                    String page = new String(bytes, UTF_8);
                    return OPENING.matcher(page).lookingAt() && page.endsWith(ENDING);
                })
                .map(bytes -> new OutputDirectory.File(NAME, bytes));
    }

    /** What to tell the user of where a report went. */
    public static Optional<String> caution(Path report) {
        return report.endsWith(OTHER_NAME)
                ? Optional.of("%s is not as Hone wrote it, and is left alone".formatted(report.resolveSibling(NAME)))
                : Optional.empty();
    }
}
