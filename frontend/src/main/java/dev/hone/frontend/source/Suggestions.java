package dev.hone.frontend.source;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.DamerauLevenshteinDistance;

/** Finds what a misspelt name was meant to be. */
public final class Suggestions {
    /** Comparing takes quadratic time, and nobody types a longer name. */
    private static final int MAX_NAME_LENGTH = 200;

    private Suggestions() {}

    /** A note that offers the nearest of the known names, or else all of them. */
    public static String hint(String name, Collection<String> known) {
        return didYouMean(name, known)
                .orElseGet(() -> known.isEmpty() ? "there are none" : "the choices are " + String.join(", ", known));
    }

    public static Optional<String> didYouMean(String name, Collection<String> candidates) {
        return nearest(name, candidates).map(nearest -> "did you mean `" + nearest + "`?");
    }

    /**
     * The candidate fewest edits away, ignoring case, if at most a third of the name has to change. The earliest wins a
     * tie.
     */
    public static Optional<String> nearest(String name, Collection<String> candidates) {
        if (name.length() > MAX_NAME_LENGTH) {
            return Optional.empty();
        }
        DamerauLevenshteinDistance distance = new DamerauLevenshteinDistance((name.length() + 1) / 3);
        String folded = name.toLowerCase(Locale.ROOT);
        record Match(String candidate, int edits) {}
        return candidates.stream()
                .map(candidate -> new Match(candidate, distance.apply(folded, candidate.toLowerCase(Locale.ROOT))))
                .filter(match -> match.edits() >= 0)
                .min(Comparator.comparingInt(Match::edits))
                .map(Match::candidate);
    }
}
