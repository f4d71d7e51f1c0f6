package dev.hone.tuner.export;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hone.codegen.export.ExportedFunction;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.HoneException;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Oracle;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.SizeBounds;
import dev.hone.model.TensorType;
import dev.hone.results.Export;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Iterator;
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
     * @param values at each exact shape: a size's value alone, or a buffer's dimensions
     */
    record Argument(String name, Kind kind, ElementType type, Role role, String fill, List<List<Long>> values) {
        static Argument of(String name, int position, ExportedFunction function) {
            if (function.arguments().get(position) instanceof Library.Argument.Dispatched size) {
                List<List<Long>> values = function.exact().stream()
                        .map(variant -> List.of(
                                ((Library.Argument.Size) variant.arguments().get(position)).value()))
                        .toList();
                return new Argument(name, Kind.SIZE, size.type(), Role.IN, "", values);
            }
            List<Signature.Parameter> atShapes = function.parameters(position);
            Signature.Parameter first = atShapes.getFirst();
            // An Ave kernel may use a buffer in one way at one shape, and in another at the next.
            boolean steady = atShapes.stream().allMatch(each -> each.role() == first.role());
            return new Argument(
                    name,
                    first.isScalar() ? Kind.SCALAR : Kind.BUFFER,
                    first.type().element(),
                    steady ? first.role() : Role.INOUT,
                    first.fill().map(Object::toString).orElse(""),
                    function.exact().stream()
                            .map(variant -> variant.parameterAt(position).type().shape())
                            .toList());
        }

        private String describe(Object size, List<?> dimensions) {
            return kind == Kind.SIZE
                    ? name + " = " + size
                    : name + ": " + (role.isWritten() ? role + " " : "") + type
                            + (dimensions.isEmpty() ? "" : dimensions);
        }

        private String describe(int shape) {
            return describe(kind == Kind.SIZE ? values.get(shape).getFirst() : "", values.get(shape));
        }
    }

    /**
     * A box of sizes that the function serves.
     *
     * @param box for each size among the arguments
     * @param dimensions for each argument: a buffer's, as formulas of the ranged sizes
     */
    record Range(List<SizeBounds> box, List<List<String>> dimensions, List<SizeClue> clues) {
        /** An Ave kernel's buffers may come with their axes merged, and then show only how many elements they have. */
        static Range of(List<Library.Argument> arguments, Signature signature, boolean ave) {
            List<SizeBounds> box = new ArrayList<>();
            List<List<String>> dimensions = new ArrayList<>();
            List<SizeClue> clues = new ArrayList<>();
            for (Library.Argument argument : arguments) {
                int position = dimensions.size();
                switch (argument) {
                    case Library.Argument.Dispatched size -> {
                        box.add(size.bounds());
                        dimensions.add(List.of());
                    }
                    case Library.Argument.Parameter(int index) -> {
                        TensorType type = signature.parameters().get(index).type();
                        dimensions.add(
                                type.extents().stream().map(Extent::toString).toList());
                        if (ave) {
                            SizeClue.in(type.elements(), position, SizeClue.ELEMENTS)
                                    .forEach(clues::add);
                        }
                        for (int axis = 0; axis < type.rank(); axis++) {
                            SizeClue.in(type.extent(axis), position, axis).forEach(clues::add);
                        }
                    }
                }
            }
            clues.sort(SizeClue.PLAINEST_FIRST);
            return new Range(box, dimensions, clues);
        }
    }

    /** @param limits a sentence for each input that was checked only on a range */
    record Function(
            String kernel,
            boolean ave,
            boolean consistencyOnly,
            List<Argument> arguments,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> limits,
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<Range> ranges) {
        IntStream shapes() {
            return IntStream.range(0, arguments.getFirst().values().size());
        }

        /** A line for each exact shape, and then for each range. */
        List<String> describeShapes() {
            Stream<String> exact = shapes().mapToObj(shape ->
                    arguments.stream().map(argument -> argument.describe(shape)).collect(joining(", ")));
            return Stream.concat(exact, ranges.stream().map(this::describe)).toList();
        }

        private String describe(Range range) {
            Iterator<SizeBounds> sizes = range.box.iterator();
            List<String> parts = new ArrayList<>();
            for (Argument argument : arguments) {
                parts.add(argument.describe(
                        argument.kind == Kind.SIZE ? sizes.next() : "", range.dimensions.get(parts.size())));
            }
            return String.join(", ", parts);
        }

        /** What its public functions add to the kernel's name. */
        List<String> suffixes() {
            return ranges.isEmpty() ? List.of("", Library.SHAPES) : List.of("", Library.SHAPES, Library.RANGES);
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
