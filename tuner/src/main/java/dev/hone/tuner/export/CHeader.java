package dev.hone.tuner.export;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.hone.codegen.export.Status;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.Library;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Writes {@code kernels.h}. */
final class CHeader {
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

    /** Few compilers take these in an identifier. */
    private static final Pattern NOT_ASCII = Pattern.compile("\\P{ASCII}");

    private static final int EXTENSIONS_IN_A_LINE = 8;

    private CHeader() {}

    static byte[] write(Api api, Device device) {
        List<Map<String, Object>> declarations = api.functions().stream()
                .map(function -> Map.<String, Object>of(
                        "name",
                        api.name().function(function.kernel()),
                        "shapesFunction",
                        api.name().function(function.kernel()) + Library.SHAPES,
                        "rangesFunction",
                        function.ranges().isEmpty() ? "" : api.name().function(function.kernel()) + Library.RANGES,
                        "parameters",
                        parameters(function, device),
                        "notes",
                        notes(function),
                        "shapes",
                        function.describeShapes()))
                .toList();
        String guard = "HONE_" + api.name().text().toUpperCase(Locale.ROOT) + "_H";
        return LibraryFiles.fill(
                "kernels.h",
                api,
                device,
                Map.of(
                        "guard",
                        guard,
                        "needs",
                        needs(api),
                        "statuses",
                        Status.values(),
                        "functions",
                        declarations,
                        "ranged",
                        api.functions().stream()
                                .anyMatch(function -> !function.ranges().isEmpty())));
    }

    private static List<String> needs(Api api) {
        List<String> lines = new ArrayList<>();
        if (!api.extensions().isEmpty()) {
            lines.add("The functions refuse a CPU that lacks any of:");
        }
        Lists.partition(api.extensions(), EXTENSIONS_IN_A_LINE)
                .forEach(some -> lines.add("  " + String.join(" ", some)));
        return lines;
    }

    private static String parameters(Api.Function function, Device device) {
        List<String> types = new ArrayList<>();
        List<String> names = new ArrayList<>();
        for (Api.Argument argument : function.arguments()) {
            types.add(
                    switch (argument.kind()) {
                        case SIZE, SCALAR -> inC(argument.type()) + " ";
                        case BUFFER -> (argument.role().isWritten() ? "" : "const ") + inC(argument.type()) + " *";
                    });
            names.add(NOT_ASCII
                    .matcher(argument.name())
                    .replaceAll(letter -> "u%x".formatted(letter.group().codePointAt(0))));
        }
        if (device.isAccelerator()) {
            types.add("void *");
            names.add("stream");
        }
        return Streams.zip(types.stream(), Identifiers.distinct(names, TAKEN).stream(), String::concat)
                .collect(joining(", "));
    }

    private static List<String> notes(Api.Function function) {
        Stream<String> fills = function.arguments().stream()
                .filter(argument -> !argument.fill().isEmpty())
                .map(argument -> argument.name() + " must be filled with " + argument.fill() + " before each call.");
        return Stream.concat(fills, function.notes().stream()).toList();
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
