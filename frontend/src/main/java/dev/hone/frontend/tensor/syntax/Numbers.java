package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Rejection;
import java.math.BigInteger;
import java.util.Locale;
import java.util.regex.Pattern;

/** Reads the value of a number token. */
final class Numbers {
    private static final Pattern INTEGER = Pattern.compile("0|[1-9][0-9]*+|0[xX][0-9a-fA-F]++|0[oO][0-7]++");
    private static final Pattern FLOAT = Pattern.compile("([0-9]++\\.?[0-9]*+|\\.[0-9]++)([eE][-+]?[0-9]++)?");
    private static final Pattern SUFFIXED = Pattern.compile("[0-9.]++([eE][-+]?[0-9]++)?_?([fFlLuUi]|bf)[0-9]*+");
    // More than any 64-bit value needs. Reading a longer one would take quadratic time.
    private static final int MAX_INTEGER_LENGTH = 100;

    private Numbers() {}

    static boolean isWellFormed(Token token) {
        return INTEGER.matcher(token.text()).matches()
                || FLOAT.matcher(token.text()).matches();
    }

    static Atom parse(Token token) {
        String text = token.text();
        if (INTEGER.matcher(text).matches()) {
            return integer(token);
        }
        if (text.chars().allMatch(Character::isDigit)) {
            throw new Rejection(
                    token.span(), "an integer cannot start with 0", "drop the zeros, or write `0o` for octal");
        }
        if (!FLOAT.matcher(text).matches()) {
            throw new Rejection(token.span(), token.describe() + " is not a number", hint(text));
        }
        double value = Double.parseDouble(text);
        if (Double.isInfinite(value)) {
            throw new Rejection(token.span(), token.describe() + " is too large for f64", "infinity is `inf`");
        }
        return new Atom.Real(value);
    }

    private static Atom integer(Token token) {
        String text = token.text().toLowerCase(Locale.ROOT);
        int radix = text.startsWith("0x") ? 16 : text.startsWith("0o") ? 8 : 10;
        if (text.length() <= MAX_INTEGER_LENGTH) {
            BigInteger value = new BigInteger(radix == 10 ? text : text.substring(2), radix);
            if (value.bitLength() <= Long.SIZE) {
                return new Atom.Int(value);
            }
        }
        throw new Rejection(
                token.span(), token.describe() + " is too large for any integer type", "write a float, as in `1e20`");
    }

    private static String hint(String text) {
        if (SUFFIXED.matcher(text).matches()) {
            return "drop the suffix: a literal takes the type that its context asks for";
        }
        return text.contains("_") ? "drop the underscores" : "numbers look like `12`, `0x1f`, `0o17`, `2.5` or `1e-3`";
    }
}
