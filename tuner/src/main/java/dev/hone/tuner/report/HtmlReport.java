package dev.hone.tuner.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.samskivert.mustache.Escapers;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.export.ReportFile;
import dev.hone.tuner.template.Templates;
import java.io.IOException;
import java.io.StringReader;
import java.io.Writer;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** The report as one page that needs no other file. Its policy lets no script run but its own, and nothing load. */
public final class HtmlReport {
    private static final String CHARTS_PROPERTIES = "/META-INF/maven/org.webjars.npm/chart.js/pom.properties";
    private static final List<String> SCRIPTS = List.of("units.js", "labels.js", "charts.js", "table.js", "page.js");
    private static final Templates TEMPLATES = new Templates(HtmlReport.class, Escapers.HTML);

    private HtmlReport() {}

    /** Of the whole database, into a directory. Returns the file, which is left alone if it is right already. */
    public static Path write(ResultsDatabase database, Path directory) {
        return ReportFile.write(directory, page(database));
    }

    public static byte[] page(ResultsDatabase database) {
        return new Reporter(database, _ -> true).bytes(Format.HTML);
    }

    static void write(List<KernelSection> sections, Writer out) throws IOException {
        String script = script();
        String digest = Base64.getEncoder()
                .encodeToString(Hashing.sha256().hashString(script, UTF_8).asBytes());
        TEMPLATES.fill(
                "page",
                PageView.of(sections),
                Map.of("style", TEMPLATES.text("page.css"), "script", script, "digest", digest),
                out);
    }

    private static String script() throws IOException {
        Properties library = new Properties();
        library.load(new StringReader(TEMPLATES.text(CHARTS_PROPERTIES)));
        String folder = "/META-INF/resources/webjars/chart.js/" + library.getProperty("version") + "/";
        StringBuilder script = new StringBuilder("/* The charts are drawn by Chart.js.\n\n")
                .append(TEMPLATES.text(folder + "LICENSE.md"))
                .append("*/\n")
                // A browser's tools would look for the map beside the page.
                .append(TEMPLATES.text(folder + "dist/chart.umd.min.js").replace("//# sourceMappingURL", "// map"));
        for (String name : SCRIPTS) {
            script.append('\n').append(TEMPLATES.text(name));
        }
        // A browser takes the digest after it has made line ends alike.
        return script.toString().replace("\r\n", "\n");
    }
}
