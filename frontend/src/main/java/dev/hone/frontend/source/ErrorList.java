package dev.hone.frontend.source;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Collects errors, keeping the first at each span, since a function is checked again wherever it is inlined. */
public final class ErrorList {
    public static final int MAX_SHOWN = 100;

    private final Map<Span, Diagnostic> errors = new LinkedHashMap<>();

    public void add(Diagnostic error) {
        errors.putIfAbsent(error.span(), error);
    }

    /** The first {@link #MAX_SHOWN} in source order. The last says how many more there are. */
    public List<Diagnostic> sorted() {
        List<Diagnostic> shown = errors.values().stream()
                .sorted(Comparator.comparingInt(error -> error.span().start()))
                .limit(MAX_SHOWN)
                .collect(Collectors.toCollection(ArrayList::new));
        int hidden = errors.size() - shown.size();
        if (hidden > 0) {
            shown.add(shown.removeLast().withNotes(List.of("note: " + hidden + " more not shown")));
        }
        return List.copyOf(shown);
    }

    public boolean has(Span span) {
        return errors.containsKey(span);
    }

    public int size() {
        return errors.size();
    }
}
