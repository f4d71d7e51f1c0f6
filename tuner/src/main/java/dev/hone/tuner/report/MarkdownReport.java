package dev.hone.tuner.report;

import static java.util.stream.Collectors.joining;

import com.samskivert.mustache.Mustache;
import dev.hone.tuner.template.Templates;
import java.io.Writer;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The report without its charts, candidates and MLIR, for a pull request or a CI summary. */
final class MarkdownReport {
    /** An underscore between two letters or digits is plain already. */
    private static final Pattern MARKUP =
            Pattern.compile("[\\\\`*\\[\\]<>|&~#$@]|(?<!\\p{Alnum})_|_(?!\\p{Alnum})|:(?=//)|(?<=www)\\.");

    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\t]]");

    private MarkdownReport() {}

    static void write(List<KernelSection> sections, Writer out) {
        Mustache.Lambda code = (fragment, writer) -> writer.write(indent(fragment.execute()));
        new Templates(MarkdownReport.class, MarkdownReport::escape)
                .fill("markdown", PageView.of(sections), Map.of("code", code), out);
    }

    private static String escape(String text) {
        return MARKUP.matcher(printable(text)).replaceAll("\\\\$0");
    }

    /** No text can end an indented block, as it could a fenced one. */
    private static String indent(String text) {
        return text.lines().map(line -> "    " + printable(line)).collect(joining("\n"));
    }

    private static String printable(String text) {
        return CONTROL.matcher(text).replaceAll(" ");
    }
}
