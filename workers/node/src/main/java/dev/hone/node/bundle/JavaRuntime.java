package dev.hone.node.bundle;

import dev.hone.model.HoneException;
import dev.hone.model.TemporaryDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts a JDK down to what a machine and its runner need. */
public record JavaRuntime(Path javaHome) {
    /** Guava logs, and only the management API knows a container's limit on memory. */
    private static final String MODULES = "java.base,java.logging,jdk.management";

    private static final String OPENMP = "libgomp.so.1";
    private static final Pattern OPENMP_PATH = Pattern.compile(Pattern.quote(OPENMP) + " => (/.*) \\(0x");

    public JavaRuntime {
        if (!Files.isExecutable(javaHome.resolve("bin/jlink"))) {
            throw HoneException.environment(
                    "a bundle's Java runtime is made by jlink, which %s lacks; set JAVA_HOME to a full JDK"
                            .formatted(javaHome));
        }
    }

    /** The directory must not exist. */
    public void link(Path directory) throws IOException {
        ProcessBuilder jlink = new ProcessBuilder(
                javaHome.resolve("bin/jlink").toString(),
                "-J-XX:TieredStopAtLevel=1",
                "-J-XX:+UseSerialGC",
                "-J-XX:-UsePerfData",
                "-J-Duser.language=en",
                "--add-modules=" + MODULES,
                "--no-header-files",
                "--no-man-pages",
                "--output=" + directory);
        output(
                jlink,
                "jlink cannot make a Java runtime from " + javaHome
                        + " (on some systems it needs the JDK's jmods package)");
    }

    /** The library that threaded kernels and the runner load, as the dynamic loader finds it here. */
    public Path openMp() throws IOException {
        ProcessBuilder trace = new ProcessBuilder(javaHome.resolve("bin/java").toString());
        trace.environment().putAll(Map.of("LD_PRELOAD", OPENMP, "LD_TRACE_LOADED_OBJECTS", "1"));
        String missing = "a bundle carries " + OPENMP + " (Debian's libgomp1), which this machine lacks";
        Matcher path = OPENMP_PATH.matcher(output(trace, missing));
        if (!path.find()) {
            throw HoneException.environment(missing);
        }
        return Path.of(path.group(1));
    }

    private static String output(ProcessBuilder command, String failure) throws IOException {
        Process process = command.redirectErrorStream(true).start();
        String said = process.inputReader().readAllAsString();
        if (process.onExit().join().exitValue() != 0) {
            TemporaryDirectory.checkAfter(said);
            throw HoneException.environment(failure + ": " + said.strip());
        }
        return said;
    }
}
