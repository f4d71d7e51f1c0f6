package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.stream.Stream;

/** What a command did. */
record Invocation(int exitCode, String out, String err) {
    static Invocation hone(Object... arguments) {
        return hone(System.getenv(), arguments);
    }

    static Invocation hone(Map<String, String> environment, Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int code = Main.run(
                environment,
                new PrintWriter(out),
                new PrintWriter(err),
                Stream.of(arguments).map(Object::toString).toArray(String[]::new));
        return new Invocation(code, out.toString(), err.toString());
    }

    /** Of another program, with both of its streams in {@code out}. */
    static Invocation program(Object... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        Stream.of(command).map(Object::toString).toList())
                .redirectErrorStream(true)
                .start();
        String out = process.inputReader().readAllAsString();
        return new Invocation(process.waitFor(), out, "");
    }

    Invocation exits(int expected) {
        assertThat(exitCode).as("%s%s", out, err).isEqualTo(expected);
        assertThat(err).doesNotContain("\tat ", "a fault in Hone itself");
        return this;
    }

    JsonNode json() throws IOException {
        return new ObjectMapper().readTree(out);
    }
}
