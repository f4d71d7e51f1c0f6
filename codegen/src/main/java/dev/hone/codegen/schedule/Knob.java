package dev.hone.codegen.schedule;

import java.util.List;

/** One choice in a schedule. The default comes first. */
public record Knob(String name, List<String> values) {
    /** A knob's name has a dot, so it cannot collide with one of a kernel's own. */
    public static boolean isKnob(String name) {
        return name.contains(".");
    }
}
