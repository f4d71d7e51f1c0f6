package dev.hone.tuner.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.io.Resources;
import dev.hone.model.Problem;
import dev.hone.node.Machine;
import dev.hone.node.bundle.JavaRuntime;
import dev.hone.results.Winner;
import dev.hone.runner.Runner;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.HdrHistogram.Histogram;
import org.slf4j.LoggerFactory;

/**
 * The programs that a bundle carries: the script, a Java runtime, and the jars that a {@link BundleSession} uses.
 *
 * @param script the name of the script
 * @param command the script's main class, and then a class from each other jar that it needs
 */
public record BundleRuntime(JavaRuntime runtime, String script, List<Class<?>> command) {
    public static final String SCRIPT = "measure";

    private static final List<Class<?>> SESSION = List.of(
            Problem.class,
            Runner.class,
            Machine.class,
            BundleSession.class,
            Winner.class,
            Splitter.class,
            Histogram.class,
            ObjectMapper.class,
            JsonFactory.class,
            JsonTypeInfo.class,
            Jdk8Module.class,
            JavaTimeModule.class,
            LoggerFactory.class,
            LoggerFactory.getILoggerFactory().getClass());

    public void addTo(Archive archive, Path scratch) throws IOException {
        String text = Resources.toString(Resources.getResource(BundleRuntime.class, "start.sh"), UTF_8);
        archive.add(
                script, text.replace("MAIN_CLASS", command.getFirst().getName()).getBytes(UTF_8), true);
        Set<Path> added = new HashSet<>();
        for (Class<?> type : Iterables.concat(SESSION, command)) {
            Path source = Path.of(URI.create(
                    type.getProtectionDomain().getCodeSource().getLocation().toString()));
            // With no version in its name, a jar replaces its own kind when one bundle is unpacked over another.
            if (added.add(source)) {
                archive.addJar("lib/" + type.getPackageName() + ".jar", source);
            }
        }
        Path openMp = runtime.openMp();
        archive.add("openmp/" + openMp.getFileName(), openMp);
        runtime.link(scratch.resolve("runtime"));
        archive.add("runtime", scratch.resolve("runtime"));
    }
}
