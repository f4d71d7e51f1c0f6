package dev.hone.frontend.ave.host;

import java.util.Locale;
import java.util.OptionalDouble;

/** Reads the strings that Python's {@code float} takes. */
public final class PythonFloats {
    private PythonFloats() {}

    public static OptionalDouble parse(String text) {
        String spelling = text.strip()
                .toLowerCase(Locale.ROOT)
                .replaceAll("inf(inity)?", "Infinity")
                .replace("nan", "NaN");
        return spelling.matches("[-+]?(Infinity|NaN|(\\d++\\.?\\d*+|\\.\\d++)(e[-+]?\\d++)?)")
                ? OptionalDouble.of(Double.parseDouble(spelling))
                : OptionalDouble.empty();
    }
}
