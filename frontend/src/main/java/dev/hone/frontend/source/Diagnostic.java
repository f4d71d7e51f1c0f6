package dev.hone.frontend.source;

import java.util.List;
import java.util.stream.Stream;

/**
 * An error at a place in a source. A note that starts with {@code help: } or {@code note: } is shown as it is, and any
 * other as help.
 */
public record Diagnostic(Span span, String message, List<String> notes) {
    public Diagnostic {
        notes = List.copyOf(notes);
    }

    public static Diagnostic error(Span span, String message, String... notes) {
        return new Diagnostic(span, message, List.of(notes));
    }

    public Diagnostic withNotes(List<String> more) {
        return new Diagnostic(
                span, message, Stream.concat(notes.stream(), more.stream()).toList());
    }

    /** The position and message, the source line with carets under the span, and the notes. No final line break. */
    public String render() {
        return render("error");
    }

    public String renderAsWarning() {
        return render("warning");
    }

    private String render(String severity) {
        Excerpt excerpt = Excerpt.of(span);
        String number = Integer.toString(span.line());
        String margin = " ".repeat(number.length());
        StringBuilder text = new StringBuilder(span + ": " + severity + ": " + Excerpt.printable(message));
        text.append("\n ").append(number).append(" | ").append(excerpt.line());
        text.append("\n ").append(margin).append(" | ").append(excerpt.carets());
        for (String note : notes) {
            String label = note.startsWith("help: ") || note.startsWith("note: ") ? "" : "help: ";
            text.append("\n ").append(margin).append(" = ").append(label).append(Excerpt.printable(note));
        }
        return text.toString();
    }
}
