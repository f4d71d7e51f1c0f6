package dev.hone.tuner.bundle;

import dev.hone.model.HoneException;
import dev.hone.tuner.plan.Keys;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Keeps a bundle that was damaged after unpacking from being measured, where its faults would pass for the candidates'. */
final class Checksums {
    /** In the format of {@code sha256sum}. */
    static final String FILE_NAME = "SHA256SUMS";

    private static final String SEPARATOR = "  ";

    private Checksums() {}

    /** The table of contents comes last, so that a list which was cut short is noticed. */
    static void write(Path bundle, List<String> code) throws IOException {
        StringBuilder lines = new StringBuilder();
        for (String name : code) {
            lines.append(line(bundle, name)).append('\n');
        }
        Files.writeString(bundle.resolve(FILE_NAME), lines + line(bundle, BundleManifest.FILE_NAME) + "\n");
    }

    static void verify(Path bundle) throws IOException {
        List<String> lines = Files.readAllLines(bundle.resolve(FILE_NAME), StandardCharsets.ISO_8859_1);
        if (lines.isEmpty()
                || !lines.getLast().endsWith(SEPARATOR + BundleManifest.FILE_NAME)
                || !lines.stream().allMatch(line -> line.matches("[0-9a-f]{64}  [!-~]+"))) {
            throw damaged(bundle.resolve(FILE_NAME));
        }
        for (String line : lines) {
            String name = line.substring(line.indexOf(SEPARATOR) + SEPARATOR.length());
            if (!Files.isRegularFile(bundle.resolve(name)) || !line.equals(line(bundle, name))) {
                throw damaged(bundle.resolve(name));
            }
        }
    }

    private static String line(Path bundle, String name) throws IOException {
        return Keys.ofBytes(Files.readAllBytes(bundle.resolve(name))) + SEPARATOR + name;
    }

    private static HoneException damaged(Path file) {
        return HoneException.environment(file + " is damaged or missing; unpack the bundle again");
    }
}
