package dev.hone.tuner.export;

import com.google.common.io.Resources;
import com.samskivert.mustache.Mustache;
import dev.hone.codegen.library.ExportedFunction;
import dev.hone.codegen.library.Status;
import dev.hone.model.ElementType;
import dev.hone.model.Library;
import dev.hone.model.Oracle;
import dev.hone.model.Signature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Writes {@code kernels.h}. */
final class Header {
    /** What C, C++ and their usual headers have taken. A parameter of such a name gets an underscore. */
    private static final Pattern TAKEN = Pattern.compile("""
            alignas|alignof|and|and_eq|asm|assert|auto|bitand|bitor|bool|break|case|catch|char|class|co_await|co_return\
            |co_yield|compl|complex|concept|const|const_cast|consteval|constexpr|constinit|continue|decltype|default\
            |delete|do|double|dynamic_cast|else|enum|errno|explicit|export|extern|false|float|for|friend|goto|i386|if\
            |imaginary|inline|int|linux|long|mutable|namespace|new|noexcept|noreturn|not|not_eq|nullptr|operator|or|or_eq\
            |private|protected|public|register|reinterpret_cast|requires|restrict|return|short|signed|sizeof|static\
            |static_assert|static_cast|stderr|stdin|stdout|struct|switch|template|this|thread_local|throw|true|try|typedef\
            |typeid|typename|typeof|typeof_unqual|union|unix|unsigned|using|virtual|void|volatile|while|xor|xor_eq\
            |I|EOF|NULL|NAN|INFINITY|BUFSIZ|.*_t|.*_MAX|.*_MIN|(HONE_|M_|_[A-Z_]).*[^_]""");

    private Header() {}

    /** Each function comes with the names of its arguments. */
    static String write(String device, Map<ExportedFunction, List<String>> functions) {
        List<Map<String, Object>> statuses = Stream.of(Status.values())
                .map(status -> Map.<String, Object>of(
                        "name", status.name(), "code", status.code(), "meaning", status.meaning()))
                .toList();
        List<Map<String, Object>> declarations = functions.entrySet().stream()
                .map(entry -> Map.<String, Object>of(
                        "name",
                        entry.getKey().name(),
                        "shapesFunction",
                        entry.getKey().shapesFunction(),
                        "parameters",
                        parameters(entry.getKey(), entry.getValue()),
                        "notes",
                        notes(entry.getKey()),
                        "shapes",
                        entry.getKey().variants().stream()
                                .map(variant -> describe(variant, entry.getValue()))
                                .toList()))
                .toList();
        try {
            String template = Resources.toString(
                    Resources.getResource(Header.class, "kernels.h.mustache"), StandardCharsets.UTF_8);
            // All that is filled in is identifiers and numbers.
            return Mustache.compiler()
                    .escapeHTML(false)
                    .compile(template)
                    .execute(Map.of("device", device, "statuses", statuses, "functions", declarations));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String parameters(ExportedFunction function, List<String> names) {
        Signature signature = function.signature();
        Set<String> used = new HashSet<>();
        List<String> parameters = new ArrayList<>();
        for (Library.Argument argument : function.arguments()) {
            String type = switch (argument) {
                case Library.Argument.Size size -> inC(size.type()) + " ";
                case Library.Argument.Parameter(int index) -> {
                    Signature.Parameter parameter = signature.parameters().get(index);
                    String element = inC(parameter.type().element());
                    yield parameter.isScalar()
                            ? element + " "
                            : (function.writes(index) ? "" : "const ") + element + " *";
                }
            };
            parameters.add(type + free(names.get(parameters.size()), used));
        }
        return String.join(", ", parameters);
    }

    /** What a caller must know beside the types. */
    private static List<String> notes(ExportedFunction function) {
        List<String> notes = new ArrayList<>();
        for (Signature.Parameter parameter : function.signature().parameters()) {
            parameter
                    .fill()
                    .ifPresent(value -> notes.add(
                            "%s must be filled with %s before each call.".formatted(parameter.name(), value)));
        }
        if (function.variants().getFirst().problem().oracle() instanceof Oracle.Baseline) {
            notes.add("Checked for " + Oracle.CONSISTENCY_ONLY + ": it has no reference.");
        }
        return notes;
    }

    private static String free(String name, Set<String> used) {
        return TAKEN.matcher(name).matches() || !used.add(name) ? free(name + "_", used) : name;
    }

    private static String describe(Library.Variant variant, List<String> names) {
        Signature signature = variant.problem().signature();
        List<String> parts = new ArrayList<>();
        for (Library.Argument argument : variant.arguments()) {
            parts.add(names.get(parts.size())
                    + switch (argument) {
                        case Library.Argument.Size(long size, ElementType _) -> " = " + size;
                        case Library.Argument.Parameter(int index) -> {
                            Signature.Parameter parameter =
                                    signature.parameters().get(index);
                            yield ": " + (parameter.role().isWritten() ? parameter.role() + " " : "")
                                    + parameter.type();
                        }
                    });
        }
        return String.join(", ", parts);
    }

    private static String inC(ElementType type) {
        return switch (type) {
            case F32 -> "float";
            case F64 -> "double";
            case I8, I16, I32, I64 -> "int" + 8 * type.bytes() + "_t";
            case BOOL, U8, U16, U32, U64, F16, BF16 -> "uint" + 8 * type.bytes() + "_t";
        };
    }
}
