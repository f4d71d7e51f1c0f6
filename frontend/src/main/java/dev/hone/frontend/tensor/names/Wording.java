package dev.hone.frontend.tensor.names;

import dev.hone.frontend.source.Suggestions;
import java.util.Collection;
import java.util.Optional;

/** Phrases that several messages share. */
public final class Wording {
    private Wording() {}

    /** As in "no results", "1 result" and "2 results". */
    public static String count(int count, String noun) {
        return (count == 0 ? "no" : Integer.toString(count)) + " " + noun + (count == 1 ? "" : "s");
    }

    public static Optional<String> didYouMean(String name, Collection<String> candidates) {
        return Suggestions.nearest(name, candidates).map(nearest -> "did you mean `" + nearest + "`?");
    }
}
