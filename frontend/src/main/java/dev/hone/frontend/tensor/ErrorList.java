package dev.hone.frontend.tensor;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.names.Wording;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Collects errors, keeping the first at each span, since a function is checked again wherever it is inlined. */
final class ErrorList {
    static final int MAXIMUM_SHOWN = 100;

    private final Map<Span, Diagnostic> errors = new LinkedHashMap<>();

    void add(Diagnostic error) {
        errors.putIfAbsent(error.span(), error);
    }

    /** The first {@link #MAXIMUM_SHOWN} in source order. The last says how many more there are. */
    List<Diagnostic> sorted() {
        List<Diagnostic> shown = errors.values().stream()
                .sorted(Comparator.comparingInt(error -> error.span().start()))
                .limit(MAXIMUM_SHOWN)
                .collect(Collectors.toCollection(ArrayList::new));
        int hidden = errors.size() - shown.size();
        if (hidden > 0) {
            shown.add(shown.removeLast()
                    .withNotes(List.of("note: " + Wording.count(hidden, "later error") + " not shown")));
        }
        return List.copyOf(shown);
    }
}
