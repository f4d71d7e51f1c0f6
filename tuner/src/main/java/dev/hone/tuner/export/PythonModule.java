package dev.hone.tuner.export;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import dev.hone.codegen.export.Status;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.LibraryName;
import dev.hone.model.Role;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes {@code kernels.py}: the code that every library shares, and a table and a typed function for each kernel. */
final class PythonModule {
    /** Python's keywords, and every global name that the module defines or relies on. */
    private static final Pattern TAKEN = Pattern.compile("""
            annotations|ctypes|functools|importlib|math|numpy|operator|os|struct|sys|typing\
            |bool|dict|enumerate|float|getattr|hasattr|int|isinstance|len|list|staticmethod|str|tuple|type\
            |[A-Z][a-zA-Z]*Error|_[A-Z](.*[^_])?|__.*[^_]__|""" + LibraryName.PYTHON_KEYWORDS);

    private static final Pattern TAKEN_OR_OUT = Pattern.compile("out|" + TAKEN.pattern());

    private final Api.Function function;
    private final List<String> names;

    private PythonModule(Api.Function function) {
        this.function = function;
        names = Identifiers.distinct(Lists.transform(function.arguments(), Api.Argument::name), TAKEN_OR_OUT);
    }

    static byte[] write(Api api, Device device) {
        List<String> globals = Identifiers.distinct(
                api.functions().stream()
                        .flatMap(function -> function.suffixes().stream().map(function.kernel()::concat))
                        .toList(),
                TAKEN);
        Iterator<String> names = globals.iterator();
        List<Map<String, Object>> functions = new ArrayList<>();
        for (Api.Function function : api.functions()) {
            int number = functions.size();
            functions.add(new PythonModule(function)
                    .context(device.isAccelerator())
                    .put("name", names.next())
                    .put("shapesFunction", names.next())
                    .put("rangesFunction", function.ranges().isEmpty() ? "" : names.next())
                    .put("variable", "_KERNEL" + number)
                    .put("operator", "_OPERATOR" + number)
                    .put("symbol", api.name().function(function.kernel()))
                    .buildOrThrow());
        }
        List<String> meanings = Stream.of(Status.values())
                .map(status -> status == Status.ERROR_DEVICE_NOT_SUPPORTED
                                && !api.extensions().isEmpty()
                        ? status.meaning() + " It needs " + String.join(", ", api.extensions()) + "."
                        : status.meaning())
                .toList();
        Map<String, Object> context =
                Map.of("runtime", runtime(), "globals", globals, "meanings", meanings, "functions", functions);
        return LibraryFiles.fill("kernels.py", api, device, context);
    }

    /** The three files as one. Each imports what lets it be checked by itself, and runtime.py all that the others need. */
    private static String runtime() {
        String runtime = LibraryFiles.TEMPLATES.text("runtime.py");
        String imports = runtime.substring(0, runtime.indexOf("# Calls")).replaceFirst("from shapes import .*\n\n", "");
        return imports
                + String.join(
                        "\n\n",
                        from("shapes.py", "# Shapes"),
                        from("runtime.py", "# Calls"),
                        from("operators.py", "# PyTorch's operators"));
    }

    private static String from(String file, String heading) {
        String text = LibraryFiles.TEMPLATES.text(file);
        return text.substring(text.indexOf(heading));
    }

    /** What the template needs to know of the function, but for the names that it goes by. */
    private ImmutableMap.Builder<String, Object> context(boolean onGpu) {
        boolean overloaded = !onGpu
                && function.arguments().stream()
                        .anyMatch(argument -> argument.kind() == Api.Kind.BUFFER && argument.role() != Role.SCRATCH);
        String values = positions()
                .mapToObj(index -> isAllocated(function.arguments().get(index)) ? "None" : names.get(index))
                .collect(joining(", "));
        return ImmutableMap.<String, Object>builder()
                .put("ave", function.ave() ? "True" : "False")
                .put("arguments", positions().mapToObj(this::declaration).toList())
                .put("rows", function.shapes().mapToObj(this::row).toList())
                .put(
                        "ranges",
                        Lists.transform(
                                function.ranges(), range -> new PythonRange(function.arguments(), names, range)))
                .put("overloads", overloaded ? List.of(signature("_Array"), signature("_Tensor")) : List.of())
                .put("definition", signature(overloaded ? "typing.Any" : "_Tensor"))
                .put("values", values)
                .put("out", results() == 0 ? "None" : "out")
                .put("shapes", function.describeShapes())
                .put("notes", function.notes());
    }

    private String declaration(int index) {
        Api.Argument argument = function.arguments().get(index);
        String role = switch (argument.kind()) {
            case SIZE -> "size";
            case SCALAR -> "scalar";
            case BUFFER -> argument.role().toString();
        };
        return "\"%s\", \"%s\", \"%s\"%s".formatted(names.get(index), role, dtype(argument.type()), fill(argument));
    }

    private String row(int shape) {
        return tuple(Lists.transform(function.arguments(), argument -> switch (argument.kind()) {
            case SIZE -> argument.values().get(shape).getFirst().toString();
            case SCALAR -> "None";
            case BUFFER -> tuple(argument.values().get(shape));
        }));
    }

    /** Inputs come in order. Sizes and {@code out} are optional, and passed by name. */
    private Map<String, String> signature(String buffer) {
        List<String> ordered = new ArrayList<>();
        List<String> named = new ArrayList<>();
        positions().forEach(index -> {
            Api.Argument argument = function.arguments().get(index);
            String name = names.get(index);
            if (argument.kind() == Api.Kind.SIZE) {
                named.add(name + ": int | None = None");
            } else if (!isAllocated(argument)) {
                ordered.add(name + ": " + (argument.kind() == Api.Kind.BUFFER ? buffer : scalar(argument.type())));
            }
        });
        String result = switch (results()) {
            case 0 -> "None";
            case 1 -> buffer;
            default -> "tuple[" + String.join(", ", Collections.nCopies(results(), buffer)) + "]";
        };
        if (results() > 0) {
            named.add("out: " + result + " | None = None");
        }
        if (!named.isEmpty()) {
            ordered.add("*");
            ordered.addAll(named);
        }
        return Map.of("parameters", String.join(", ", ordered), "result", result);
    }

    private IntStream positions() {
        return IntStream.range(0, names.size());
    }

    private int results() {
        return (int) function.arguments().stream()
                .filter(argument -> argument.role() == Role.OUT)
                .count();
    }

    private static boolean isAllocated(Api.Argument argument) {
        return !argument.role().isInput();
    }

    /** A buffer that the caller passes in keeps its contents. */
    private static String fill(Api.Argument argument) {
        String fill = argument.fill();
        if (fill.isEmpty() || !isAllocated(argument)) {
            return "";
        }
        return switch (fill) {
            case "true" -> ", True";
            case "false" -> ", False";
            default -> fill.matches("-?[0-9]+") ? ", " + fill : ", float(\"" + fill + "\")";
        };
    }

    static String tuple(List<?> items) {
        return items.stream().map(Object::toString).collect(joining(", ", "(", items.size() == 1 ? ",)" : ")"));
    }

    private static String scalar(ElementType type) {
        return type.isFloat() ? "float" : type.isInteger() ? "int" : "bool";
    }

    /** NumPy's and PyTorch's name. */
    private static String dtype(ElementType type) {
        int bits = 8 * type.bytes();
        return switch (type) {
            case BOOL -> "bool";
            case BF16 -> "bfloat16";
            case F16, F32, F64 -> "float" + bits;
            case I8, I16, I32, I64 -> "int" + bits;
            case U8, U16, U32, U64 -> "uint" + bits;
        };
    }
}
