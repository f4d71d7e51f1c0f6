package dev.hone.tuner.npy;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What precedes the elements of a file: a signature, a version, and a Python dictionary that describes them. */
record NpyHeader(TensorType type, boolean bigEndian, boolean fortranOrder) {
    private static final String SIGNATURE = "\u0093NUMPY";
    private static final int MAX_LENGTH = 1 << 16;
    private static final int ALIGNMENT = 64;

    /** An exception's message says what is wrong with "it", the file. */
    static NpyHeader read(InputStream input) throws IOException {
        String signature = new String(input.readNBytes(SIGNATURE.length()), ISO_8859_1);
        if (signature.startsWith("PK")) {
            throw new IOException("it is a zip archive, such as .npz; save one array with numpy.save");
        }
        if (!signature.equals(SIGNATURE)) {
            throw new IOException(
                    signature.isEmpty() ? "it is empty" : "it is not a .npy file; write one with numpy.save");
        }
        int version = take(input, 2)[0];
        if (version < 1 || version > 3) {
            throw new IOException("it has format version " + version + ", and only 1 to 3 are known");
        }
        int length = ByteBuffer.wrap(Arrays.copyOf(take(input, version == 1 ? 2 : 4), 4))
                .order(LITTLE_ENDIAN)
                .getInt();
        if (length < 0 || length > MAX_LENGTH) {
            throw new IOException("its header is damaged: it claims to be longer than 64 KiB");
        }
        String dictionary = new String(take(input, length), ISO_8859_1);
        String descriptor = field(dictionary, "descr", "['\"]([^'\"]*)['\"]|\\[");
        return new NpyHeader(
                TensorType.of(element(descriptor), shape(field(dictionary, "shape", "\\(([^)]*)\\)"))),
                descriptor.startsWith(">"),
                field(dictionary, "fortran_order", "(True|False)").equals("True"));
    }

    /** The header of a row-major, little-endian array, in format version 1. */
    static byte[] encode(TensorType type) {
        String dictionary = "{'descr': '%s%s', 'fortran_order': False, 'shape': (%s%s), }"
                .formatted(
                        type.element().bytes() == 1 ? "|" : "<",
                        code(type.element()),
                        type.shape().stream().map(Object::toString).collect(joining(", ")),
                        type.rank() == 1 ? "," : "");
        int before = SIGNATURE.length() + 4;
        String padded = dictionary + " ".repeat(Math.floorMod(-(before + dictionary.length() + 1), ALIGNMENT)) + "\n";
        return ByteBuffer.allocate(before + padded.length())
                .order(LITTLE_ENDIAN)
                .put(SIGNATURE.getBytes(ISO_8859_1))
                .put(new byte[] {1, 0})
                .putShort((short) padded.length())
                .put(padded.getBytes(ISO_8859_1))
                .array();
    }

    private static byte[] take(InputStream input, int count) throws IOException {
        byte[] bytes = input.readNBytes(count);
        if (bytes.length < count) {
            throw new IOException("it is cut short inside its header");
        }
        return bytes;
    }

    /** The group of {@code value} where that follows the key, or "structured" for a list of fields. */
    private static String field(String dictionary, String key, String value) throws IOException {
        Matcher matcher = Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*(?:" + value + ")")
                .matcher(dictionary);
        if (!matcher.find()) {
            throw new IOException("its header is damaged: it gives no " + key);
        }
        return matcher.group(1) == null ? "structured" : matcher.group(1);
    }

    private static ElementType element(String descriptor) throws IOException {
        String code = CharMatcher.anyOf("<>|=").trimLeadingFrom(descriptor);
        for (ElementType type : ElementType.values()) {
            if (type != ElementType.BF16 && code(type).equals(code)) {
                return type;
            }
        }
        String hint = code.equals("V2")
                ? "if that is bfloat16, save it as float32"
                : "convert it to bool, an integer type, float16, float32 or float64";
        throw new IOException("its dtype is " + (code.equals("O") ? "object" : descriptor) + "; " + hint);
    }

    private static String code(ElementType type) {
        return (type.isFloat() ? "f" : type.isSigned() ? "i" : type.isInteger() ? "u" : "b") + type.bytes();
    }

    private static List<Long> shape(String tuple) throws IOException {
        List<Long> shape = new ArrayList<>();
        // Python 2 wrote an L after a long integer.
        for (String part : Splitter.on(',')
                .trimResults(CharMatcher.anyOf(" L"))
                .omitEmptyStrings()
                .split(tuple)) {
            Long size = Longs.tryParse(part);
            if (size == null || size < 0) {
                throw new IOException("its header is damaged: the shape is (" + tuple + ")");
            }
            if (size == 0) {
                throw new IOException("its shape (" + tuple + ") has no elements; every dimension must be at least 1");
            }
            shape.add(size);
        }
        return shape;
    }
}
