package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Suggestions;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The names of the language module. */
final class Symbols {
    static final AveValue.Symbol CONSTEXPR = new AveValue.Symbol("al.constexpr");
    static final AveValue.Symbol VOID = new AveValue.Symbol("al.void");
    static final AveValue.Symbol DYNAMIC = new AveValue.Symbol("al.dynamic");
    static final AveValue.Symbol RANGE = new AveValue.Symbol("al.range");

    private static final String LANGUAGE = "avelang.language";
    private static final Map<String, AveValue> MEMBERS = members();

    /** Functions that other kernel languages have. A builtin with a similar name would be the wrong hint. */
    private static final Map<String, String> MISSING = Map.of(
            "al.rsqrt", "divide by `al.sqrt(x)`",
            "al.pow", "write `al.exp2(y * al.log2(x))`",
            "al.floor", "`al.convert(x, al.i32)` rounds toward zero",
            "al.ceil", "`al.convert(x, al.i32)` rounds toward zero",
            "al.sin", "note: Ave has no trigonometric functions",
            "al.cos", "note: Ave has no trigonometric functions",
            "al.tan", "note: Ave has no trigonometric functions",
            "al.where", "did you mean `al.select`?",
            "al.u1", "note: the type bool has no name; a comparison gives one",
            "al.static_range", "use `al.range`");

    private Symbols() {}

    private static Map<String, AveValue> members() {
        Map<String, AveValue> members = new LinkedHashMap<>();
        ScalarType.spelled().forEach(type -> members.put("al." + type, new AveValue.Dtype(type)));
        Stream.concat(Builtins.paths().stream(), Stream.of("avelang", "al", "al.nvvm", "al.amdgpu"))
                .forEach(path -> members.put(path, new AveValue.Symbol(path)));
        Stream.of(CONSTEXPR, VOID, DYNAMIC, RANGE).forEach(symbol -> members.put(symbol.path(), symbol));
        members.put("range", RANGE);
        members.put("avelang.constexpr", CONSTEXPR);
        return Collections.unmodifiableMap(members);
    }

    /** One of the few builtins of Python's own that mean something in a jit function. */
    static Optional<AveValue> python(String name) {
        return Optional.ofNullable(MEMBERS.get(name)).filter(_ -> !name.equals("al") && !name.equals("avelang"));
    }

    static boolean has(String path) {
        return MEMBERS.containsKey(path);
    }

    /** By its path in Python. */
    static AveValue imported(Span span, String path) {
        if (!path.startsWith("avelang") && !has(path)) {
            throw new Rejection(
                    span,
                    "`%s` cannot be used in a jit function".formatted(path),
                    "compute the number in a module constant, or use a builtin of `avelang.language`");
        }
        return find(
                span,
                path.equals(LANGUAGE) || path.startsWith(LANGUAGE + ".")
                        ? "al" + path.substring(LANGUAGE.length())
                        : path);
    }

    static AveValue member(Operand base, Expression.Name member) {
        if (base.value() instanceof AveValue.Symbol(String path)) {
            String whole = path + "." + member.text();
            return path.equals("avelang") ? imported(member.span(), whole) : find(member.span(), whole);
        }
        throw base.isUnknown()
                ? Rejection.silent()
                : new Rejection(
                        member.span(),
                        "%s has no attribute %s".formatted(base.value().description(), member),
                        "note: in a jit function, only the language's modules have attributes");
    }

    private static AveValue find(Span span, String path) {
        AveValue value = MEMBERS.get(path);
        if (value != null) {
            return value;
        }
        String module = path.substring(0, path.lastIndexOf('.') + 1);
        String name = path.substring(module.length());
        List<String> siblings = MEMBERS.keySet().stream()
                .filter(known -> known.startsWith(module))
                .map(known -> known.substring(module.length()))
                .toList();
        Optional<String> meant = MEMBERS.keySet().stream()
                .filter(known -> known.startsWith("al.") && known.endsWith("." + name))
                .findFirst()
                .or(() -> Suggestions.nearest(name.replaceFirst("^(b?f|u|i)(?:loat|int|nt)(\\d+)$", "$1$2"), siblings)
                        .map(nearest -> module + nearest));
        Optional<String> help =
                Optional.ofNullable(MISSING.get(path)).or(() -> meant.map(known -> "did you mean `" + known + "`?"));
        throw new Rejection(span, "Ave has no `" + path + "`").withNote(help);
    }
}
