package dev.hone.frontend.source;

import dev.hone.model.HoneException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/** A file's text, under the name that diagnostics give it. Every line break in the text is one line feed. */
public record Source(String name, String text) {
    public static final int MAX_BYTES = 1 << 20;

    private static final String BYTE_ORDER_MARK = "\uFEFF";

    public Source {
        text = (text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text)
                .replace("\r\n", "\n")
                .replace('\r', '\n');
    }

    /** Reads a UTF-8 file of at most {@link #MAX_BYTES}. */
    public static Source read(Path path) {
        try {
            long size = Files.size(path);
            if (!Files.isRegularFile(path)) {
                throw HoneException.input("cannot read " + path + ": it is not a regular file");
            }
            if (size > MAX_BYTES) {
                throw HoneException.input(
                        "%s has %d bytes, and the limit for a source file is 1 MiB".formatted(path, size));
            }
            String text = Files.readString(path);
            if (text.indexOf('\0') >= 0) {
                throw notUtf8(path);
            }
            return new Source(path.toString(), text);
        } catch (CharacterCodingException e) {
            throw notUtf8(path);
        } catch (NoSuchFileException e) {
            throw HoneException.input("cannot read " + path + ": no such file");
        } catch (AccessDeniedException e) {
            throw HoneException.input("cannot read " + path + ": permission denied");
        } catch (IOException e) {
            throw HoneException.input("cannot read " + path + ": " + e.getMessage());
        }
    }

    /** The error for a name that is none of this file's functions, or of its things of another kind. */
    public HoneException lacks(String kind, String wanted, List<String> known) {
        String hint =
                Suggestions.didYouMean(wanted, known).map(text -> "; " + text).orElse("");
        return HoneException.input(name + " has no " + kind + " `" + wanted + "`" + hint);
    }

    private static HoneException notUtf8(Path path) {
        return HoneException.input(path + " is not UTF-8 text; save it with the UTF-8 encoding");
    }

    int lineStart(int offset) {
        return text.lastIndexOf('\n', offset - 1) + 1;
    }

    /** The offset of the line break after {@code offset}, or the end of the text. */
    int lineEnd(int offset) {
        int end = text.indexOf('\n', offset);
        return end < 0 ? text.length() : end;
    }

    @Override
    public String toString() {
        return name;
    }
}
