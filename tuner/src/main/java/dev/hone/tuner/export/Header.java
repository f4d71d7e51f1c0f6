package dev.hone.tuner.export;

import static java.util.stream.Collectors.joining;

import com.google.common.io.Resources;
import com.samskivert.mustache.Mustache;
import dev.hone.codegen.library.ExportedFunction;
import dev.hone.codegen.library.Status;
import dev.hone.model.ElementType;
import dev.hone.model.Library;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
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
                        "name", entry.getKey().name(),
                        "shapesFunction", entry.getKey().shapesFunction(),
                        "parameters", parameters(entry.getKey(), entry.getValue()),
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
                case Library.Argument.Size _ -> "int64_t ";
                case Library.Argument.Input(int index) -> {
                    TensorType input = signature.inputs().get(index);
                    yield input.isScalar() ? inC(input.element()) + " " : "const " + inC(input.element()) + " *";
                }
            };
            parameters.add(type + free(names.get(parameters.size()), used));
        }
        for (int index = 0; index < signature.outputs().size(); index++) {
            parameters.add(
                    inC(signature.outputs().get(index).element()) + " *" + free(signature.outputName(index), used));
        }
        return String.join(", ", parameters);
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
                        case Library.Argument.Size(long size) -> " = " + size;
                        case Library.Argument.Input(int index) ->
                            ": " + signature.inputs().get(index);
                    });
        }
        return String.join(", ", parts)
                + signature.outputs().stream().map(TensorType::toString).collect(joining(", ", " -> ", ""));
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
