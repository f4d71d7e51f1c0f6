package dev.hone.tuner.report;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.SequenceWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** A row for each trial, with a column for each parameter of any kernel. */
final class CsvReport {
    private static final List<String> COLUMNS = List.of(
            "kernel",
            "shape",
            "device",
            "threads",
            "cache",
            "problem",
            "check",
            "trial",
            "result",
            "default",
            "score_ns",
            "median_ns",
            "p99_ns",
            "registers",
            "shared_bytes",
            "spilled_bytes",
            "worker",
            "failure",
            "message");

    private static final String PARAMETER = "config.";

    /** What a spreadsheet would evaluate, also where it takes a semicolon or a tab to begin a cell. */
    private static final Pattern FORMULA = Pattern.compile("^(?=[\\s\\p{Cc}]*+[=+@-])|(?<=[;\\t\\r\\n])(?=[=+@-])");

    private static final Pattern NEGATIVE_NUMBER = Pattern.compile("-\\d+(\\.\\d+)?(E-?\\d+)?");

    private CsvReport() {}

    static void write(List<Assessment> shapes, Writer out) throws IOException {
        List<String> columns = new ArrayList<>(COLUMNS);
        shapes.stream()
                .flatMap(shape -> shape.study().trials().stream())
                .flatMap(trial -> trial.configuration().keySet().stream())
                .distinct()
                .forEach(name -> columns.add(PARAMETER + name));
        try (SequenceWriter rows = new CsvMapper()
                .writer(CsvSchema.emptySchema())
                .without(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
                .without(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
                .writeValues(out)) {
            rows.write(columns.stream().map(CsvReport::cell).toList());
            for (Assessment shape : shapes) {
                String check = shape.check();
                for (int index = 0; index < shape.study().trials().size(); index++) {
                    Map<String, Object> row = row(shape.study(), index);
                    row.put("check", check);
                    rows.write(columns.stream()
                            .map(column -> cell(row.getOrDefault(column, "")))
                            .toList());
                }
            }
        }
    }

    private static Map<String, Object> row(Study study, int index) {
        StoredTrial trial = study.trials().get(index);
        Map<String, Object> row = new HashMap<>();
        row.put("kernel", study.subject().kernel());
        row.put("shape", study.subject().shape());
        row.put("device", study.subject().device());
        row.put("threads", study.facts().threads());
        row.put("cache", study.facts().cache().toString());
        row.put("problem", study.facts().problem().key());
        row.put("trial", index + 1);
        row.put("result", CandidateStatus.of(trial, study).toString());
        row.put("default", trial.configuration().equals(study.facts().defaults()));
        switch (trial.outcome()) {
            case Outcome.Measured measured -> {
                row.put("score_ns", measured.score());
                row.put("median_ns", measured.medianNanos());
                row.put("p99_ns", measured.p99Nanos());
                row.put("worker", measured.worker());
                measured.usage().ifPresent(usage -> {
                    row.put("registers", usage.registers());
                    row.put("shared_bytes", usage.sharedBytes());
                    row.put("spilled_bytes", usage.spilledBytes());
                });
            }
            case Outcome.Rejected(Failure failure) -> {
                row.put("failure", failure.kind().name().toLowerCase(Locale.ROOT));
                row.put("message", failure.message());
            }
        }
        trial.configuration().forEach((name, value) -> row.put(PARAMETER + name, value));
        return row;
    }

    /** An apostrophe makes a spreadsheet keep a cell as text. */
    private static Object cell(Object value) {
        return value instanceof String text && !NEGATIVE_NUMBER.matcher(text).matches()
                ? FORMULA.matcher(text).replaceAll("'")
                : value;
    }
}
