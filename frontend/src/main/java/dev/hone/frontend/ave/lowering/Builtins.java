package dev.hone.frontend.ave.lowering;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The table of everything that can be called, apart from helpers. */
final class Builtins {
    private record Builtin(String parameters, Function<BuiltinCall, AveValue> lowering) {}

    private static final Builtins ALL = new Builtins();

    private final Map<String, Builtin> byPath = new LinkedHashMap<>();

    private Builtins() {
        MathBuiltins.addTo(this);
        MemoryBuiltins.addTo(this);
        ThreadBuiltins.addTo(this);
        NvidiaBuiltins.addTo(this);
        AmdBuiltins.addTo(this);
    }

    /** The parameters are as in "x, y[, z]", where a bracket starts the optional ones, and "..." allows any more. */
    void add(String path, String parameters, Function<BuiltinCall, AveValue> lowering) {
        byPath.put(path, new Builtin(parameters, lowering));
    }

    static Set<String> paths() {
        return ALL.byPath.keySet();
    }

    static AveValue call(Frame frame, Span span, String tensorName, Operand callee, List<Operand> arguments) {
        Builtin builtin = callee.value() instanceof AveValue.Symbol(String path) ? ALL.byPath.get(path) : null;
        if (builtin == null) {
            throw switch (callee.value()) {
                case AveValue.Symbol symbol
                when symbol.equals(Symbols.RANGE) ->
                    new Rejection(callee.span(), "a range can only follow the `in` of a `for` loop");
                case AveValue.Dtype dtype ->
                    callee.mismatch("a function", "convert with `al.convert(value, al.%s)`".formatted(dtype.type()));
                default -> callee.mismatch("a function");
            };
        }
        String parameters = builtin.parameters();
        List<String> names = names(parameters);
        int min = names(parameters.replaceFirst("\\[.*", "")).size();
        int given = arguments.size();
        if (given < min || (given > names.size() && !names.contains("..."))) {
            throw new Rejection(
                    span,
                    "`%s(%s)` cannot take %s"
                            .formatted(callee.span().text(), parameters, Wording.count(given, "argument")));
        }
        return builtin.lowering().apply(new BuiltinCall(frame, span, tensorName, names, arguments));
    }

    private static List<String> names(String parameters) {
        return Splitter.on(CharMatcher.anyOf("[], ")).omitEmptyStrings().splitToList(parameters);
    }
}
