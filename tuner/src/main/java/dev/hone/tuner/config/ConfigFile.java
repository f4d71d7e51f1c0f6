package dev.hone.tuner.config;

import java.util.stream.Collectors;

/** The name of a kernel directory's configuration, and how text is written in it. */
public final class ConfigFile {
    public static final String NAME = "hone.toml";

    private ConfigFile() {}

    /** A name as a TOML key, which is quoted unless it is plain. */
    public static String key(String name) {
        return name.matches("\\w+") ? name : quoted(name);
    }

    public static String quoted(String text) {
        return text.codePoints()
                .mapToObj(each -> each < ' ' || each == '"' || each == '\\' || each == 0x7F
                        ? "\\u%04X".formatted(each)
                        : Character.toString(each))
                .collect(Collectors.joining("", "\"", "\""));
    }
}
