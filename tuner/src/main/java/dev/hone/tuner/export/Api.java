package dev.hone.tuner.export;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hone.model.ElementType;
import dev.hone.model.HoneException;
import dev.hone.model.LibraryName;
import dev.hone.model.Oracle;
import dev.hone.model.Role;
import dev.hone.model.TensorType;
import dev.hone.results.Export;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a library offers its callers. It is stored with the library as JSON, so that the header and its like can be
 * written again under another name with no source at hand.
 *
 * @param dependencies the system's libraries that the static one needs, as in {@code -l}
 * @param extensions the instruction sets that it asks of a CPU
 * @param checked whether it has run on its device, and given the right results there
 */
record Api(
        LibraryName name,
        List<String> dependencies,
        List<String> extensions,
        boolean checked,
        List<Function> functions) {
    static final String FILE = Export.UNPUBLISHED + "api.json";

    private static final ObjectMapper JSON = new ObjectMapper();

    enum Kind {
        SIZE,
        SCALAR,
        BUFFER
    }

    /**
     * @param fill what a buffer must hold before each call, or nothing
     * @param values at each tuned shape: a size's value alone, or a buffer's dimensions
     */
    record Argument(String name, Kind kind, ElementType type, Role role, String fill, List<List<Long>> values) {
        private String describe(int shape) {
            return kind == Kind.SIZE
                    ? name + " = " + values.get(shape).getFirst()
                    : name + ": " + (role.isWritten() ? role + " " : "") + TensorType.of(type, values.get(shape));
        }
    }

    /** @param limits a sentence for each input that was checked only on a range */
    record Function(
            String kernel,
            boolean ave,
            boolean consistencyOnly,
            List<Argument> arguments,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> limits) {
        IntStream shapes() {
            return IntStream.range(0, arguments.getFirst().values().size());
        }

        /** A line for each tuned shape. */
        List<String> describeShapes() {
            return shapes().mapToObj(shape -> arguments.stream()
                            .map(argument -> argument.describe(shape))
                            .collect(joining(", ")))
                    .toList();
        }

        /** What any caller should know beside the types. */
        List<String> notes() {
            Stream<String> basis = consistencyOnly
                    ? Stream.of("Checked for " + Oracle.CONSISTENCY_ONLY + ": it has no reference.")
                    : Stream.empty();
            Stream<String> updated = arguments.stream()
                    .filter(argument -> !ave && argument.role == Role.INOUT)
                    .map(argument -> argument.name
                            + " is updated in place. A call that fails at run time may have updated a part.");
            return Stream.of(updated, limits.stream(), basis)
                    .flatMap(lines -> lines)
                    .toList();
        }
    }

    static Api of(Export export) {
        try {
            return JSON.readValue(export.files().getOrDefault(FILE, new byte[0]), Api.class);
        } catch (IOException _) {
            throw HoneException.environment("the stored library for %s is damaged; tune into a new database"
                    .formatted(export.device().name()));
        }
    }

    byte[] json() {
        return JSON.valueToTree(this).toString().getBytes(StandardCharsets.UTF_8);
    }

    Api named(LibraryName other) {
        return new Api(other, dependencies, extensions, checked, functions);
    }
}
