package dev.hone.codegen.cpu;

import java.util.List;

/** One choice in a schedule. Its name has a dot, so it cannot collide with a kernel's own. The default comes first. */
public record Knob(String name, List<String> values) {}
