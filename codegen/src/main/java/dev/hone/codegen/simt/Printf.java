package dev.hone.codegen.simt;

import com.google.common.base.Strings;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.PrimitiveIterator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Fills in a C format. The C library writes each number, since Java's formats differ from it in many details. */
public final class Printf {
    /** Its groups are the start, the length if there is one, and the kind. A percent sign's has none. */
    public static final Pattern CONVERSION =
            Pattern.compile("%%|(%[-+ #0]*\\d{0,3}(?:\\.\\d{0,3})?)(hh|h|ll|l|z|j|t|L)?([diouxXcfFeEgGaA])");

    private static final long MAX_LENGTH = 2048;

    private Printf() {}

    /** A float comes as the bits of an f64. */
    public static String format(String format, PrimitiveIterator.OfLong values) {
        return CONVERSION.matcher(format).replaceAll(match -> {
            if (match.group(1) == null || !values.hasNext()) {
                return "%";
            }
            long bits = values.nextLong();
            String kind = match.group(3);
            String text = kind.matches("[fFeEgGaA]")
                    ? number(match.group(1) + kind, ValueLayout.JAVA_DOUBLE, Double.longBitsToDouble(bits))
                    : number(match.group(1) + Strings.nullToEmpty(match.group(2)) + kind, ValueLayout.JAVA_LONG, bits);
            return Matcher.quoteReplacement(text);
        });
    }

    private static String number(String conversion, ValueLayout layout, Object value) {
        Linker linker = Linker.nativeLinker();
        MethodHandle snprintf = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("snprintf"),
                FunctionDescriptor.of(
                        ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.JAVA_LONG, ValueLayout.ADDRESS, layout),
                Linker.Option.firstVariadicArg(3));
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(MAX_LENGTH);
            snprintf.invokeWithArguments(text, MAX_LENGTH, arena.allocateFrom(conversion), value);
            return text.getString(0);
        } catch (Throwable impossible) {
            throw new IllegalStateException("C functions throw nothing", impossible);
        }
    }
}
