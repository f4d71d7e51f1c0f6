package dev.hone.frontend.source;

/** Phrases that several messages share. */
public final class Wording {
    private Wording() {}

    /** As in "no results", "1 result" and "2 results". */
    public static String count(int count, String noun) {
        return (count == 0 ? "no" : Integer.toString(count)) + " " + noun + (count == 1 ? "" : "s");
    }
}
