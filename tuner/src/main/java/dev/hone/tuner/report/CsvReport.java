package dev.hone.tuner.report;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.SequenceWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.model.Usage;
import dev.hone.results.StoredTrial;
import dev.hone.results.Study;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** A row for each trial, with a column for each parameter of any kernel. */
final class CsvReport {
    /** @param number of the trial, from 1 */
    private record Row(Study study, String check, int number, StoredTrial trial) {
        Optional<Usage> usage() {
            return trial.measured().flatMap(Outcome.Measured::usage);
        }
    }

    /** An empty {@link Optional} is an empty cell. */
    private record Field(String heading, Function<Row, ?> cell) {}

    private static final List<Field> FIELDS = List.of(
            new Field("kernel", row -> row.study.subject().kernel()),
            new Field("shape", row -> row.study.subject().shape()),
            new Field("device", row -> row.study.subject().device()),
            new Field("threads", row -> row.study.facts().threads()),
            new Field("cache", row -> row.study.facts().cache().toString()),
            new Field("problem", row -> row.study.facts().problem().key()),
            new Field("check", Row::check),
            new Field("trial", Row::number),
            new Field("result", row -> CandidateStatus.of(row.trial, row.study).toString()),
            new Field("default", row -> row.study.isDefault(row.trial)),
            new Field("score_ns", row -> row.trial.measured().map(Outcome.Measured::score)),
            new Field("median_ns", row -> row.trial.measured().map(Outcome.Measured::medianNanos)),
            new Field("p99_ns", row -> row.trial.measured().map(Outcome.Measured::p99Nanos)),
            new Field("registers", row -> row.usage().map(Usage::registers)),
            new Field("shared_bytes", row -> row.usage().map(Usage::sharedBytes)),
            new Field("spilled_bytes", row -> row.usage().map(Usage::spilledBytes)),
            new Field("worker", row -> row.trial.measured().map(Outcome.Measured::worker)),
            new Field(
                    "failure", row -> row.trial.failure().map(own -> own.kind().word())),
            new Field("message", row -> row.trial.failure().map(Failure::message)));

    /** What a spreadsheet would evaluate, also where it takes a semicolon or a tab to begin a cell. */
    private static final Pattern FORMULA = Pattern.compile("^(?=[\\s\\p{Cc}]*+[=+@-])|(?<=[;\\t\\r\\n])(?=[=+@-])");

    private static final Pattern NEGATIVE_NUMBER = Pattern.compile("-\\d+(\\.\\d+)?(E-?\\d+)?");

    private CsvReport() {}

    static void write(List<Assessment> shapes, Writer out) throws IOException {
        List<Field> fields = new ArrayList<>(FIELDS);
        shapes.stream()
                .flatMap(shape -> shape.study().parameters())
                .distinct()
                .forEach(name -> fields.add(new Field(
                        "config." + name, row -> row.trial.configuration().getOrDefault(name, ""))));
        try (SequenceWriter rows = new CsvMapper()
                .writer(CsvSchema.emptySchema())
                .without(JsonGenerator.Feature.AUTO_CLOSE_TARGET)
                .without(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
                .writeValues(out)) {
            rows.write(fields.stream().map(field -> cell(field.heading)).toList());
            for (Assessment shape : shapes) {
                String check = shape.check();
                int number = 1;
                for (StoredTrial trial : shape.study().trials()) {
                    Row row = new Row(shape.study(), check, number++, trial);
                    rows.write(fields.stream()
                            .map(field -> cell(field.cell.apply(row)))
                            .toList());
                }
            }
        }
    }

    /** An apostrophe makes a spreadsheet keep a cell as text. */
    private static Object cell(Object value) {
        if (value instanceof Optional<?> optional) {
            return optional.map(CsvReport::cell).orElse("");
        }
        return value instanceof String text && !NEGATIVE_NUMBER.matcher(text).matches()
                ? FORMULA.matcher(text).replaceAll("'")
                : value;
    }
}
