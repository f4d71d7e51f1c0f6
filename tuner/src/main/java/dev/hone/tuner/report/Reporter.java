package dev.hone.tuner.report;

import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Predicate;

/** Some of a database's results, ready to be written in any format. The same results always give the same text. */
public final class Reporter {
    private final List<KernelSection> sections;

    public Reporter(ResultsDatabase database, Predicate<Subject> wanted) {
        sections = KernelSection.read(database, wanted);
    }

    /** How many problems it covers. Times compare only within one. */
    public int problems() {
        return KernelSection.shapes(sections).size();
    }

    /** In UTF-8. */
    public byte[] bytes(Format format) {
        StringWriter text = new StringWriter();
        write(format, text);
        return text.toString().getBytes(StandardCharsets.UTF_8);
    }

    public void write(Format format, Writer out) {
        try {
            switch (format) {
                case HTML -> HtmlReport.write(sections, out);
                case MD -> MarkdownReport.write(sections, out);
                case JSON -> JsonReport.write(sections, out);
                case CSV -> CsvReport.write(KernelSection.shapes(sections), out);
                case T4 -> T4Report.write(KernelSection.shapes(sections), out);
            }
            out.flush();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
