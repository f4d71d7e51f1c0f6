package dev.hone.tuner.report;

import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.List;
import java.util.function.Predicate;

/** Some of a database's results, ready to be written in any format. The same results always give the same text. */
public final class Reporter {
    private final List<KernelSection> chapters;

    public Reporter(ResultsDatabase database, Predicate<Subject> wanted) {
        chapters = KernelSection.read(database, wanted);
    }

    /** How many problems it covers. Times compare only within one. */
    public int problems() {
        return KernelSection.shapes(chapters).size();
    }

    public void write(Format format, Writer out) {
        try {
            switch (format) {
                case HTML -> HtmlReport.write(chapters, out);
                case MD -> MarkdownReport.write(chapters, out);
                case JSON -> JsonReport.write(chapters, out);
                case CSV -> CsvReport.write(KernelSection.shapes(chapters), out);
                case T4 -> T4Report.write(KernelSection.shapes(chapters), out);
            }
            out.flush();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
