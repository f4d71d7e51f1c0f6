package dev.hone.bench.qualify;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Runs the C and Python programs that call a library. Each takes its cases as arguments, and prints
 * {@code verdict OUTCOME DETAIL} for one after the other. A program that dies is started again on the cases after the one
 * that it died in, since a GPU's fault spoils its whole process.
 */
record ExternalCallers(Part part, Deadline deadline, Consumer<CaseResult> results) {
    private static final String PREFIX = "verdict ";

    /** A case's name, and the argument that asks a program for it. */
    record Call(String name, String argument) {}

    void run(List<String> command, List<Call> calls) {
        List<Call> waiting = new ArrayList<>(calls);
        while (!waiting.isEmpty() && !deadline.hasPassed()) {
            try {
                String output = attempt(command, waiting);
                if (!waiting.isEmpty() && !deadline.hasPassed()) {
                    results.accept(CaseResult.failed(part, waiting.removeFirst().name, describeExit(output), output));
                }
            } catch (IOException error) {
                results.accept(
                        CaseResult.failed(part, waiting.removeFirst().name, String.valueOf(error.getMessage()), ""));
            }
        }
        waiting.forEach(call -> results.accept(CaseResult.notRun(part, call.name, Deadline.PASSED)));
    }

    /** Takes out the calls that get a verdict, and returns what the program printed after the last. */
    private String attempt(List<String> command, List<Call> waiting) throws IOException {
        Process process = new ProcessBuilder(
                        Stream.concat(command.stream(), waiting.stream().map(Call::argument))
                                .toList())
                .redirectErrorStream(true)
                .start();
        Runnable stop = () -> {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.toHandle().destroyForcibly();
        };
        deadline.then(stop);
        Runtime.getRuntime().addShutdownHook(new Thread(stop));
        StringBuilder output = new StringBuilder();
        try (var lines = process.inputReader(UTF_8)) {
            for (String line; !waiting.isEmpty() && (line = lines.readLine()) != null; ) {
                if (line.startsWith(PREFIX)) {
                    results.accept(parse(waiting.removeFirst().name, line, output.toString()));
                    output.setLength(0);
                } else {
                    output.append(line).append('\n');
                }
            }
            return waiting.isEmpty()
                    ? ""
                    : output + "it ended with exit code "
                            + process.onExit().join().exitValue();
        } finally {
            stop.run();
        }
    }

    private CaseResult parse(String name, String line, String output) {
        List<String> words = Splitter.on(' ').limit(3).splitToList(line + " ");
        String detail = words.get(2).strip();
        CaseResult.Outcome outcome = CaseResult.Outcome.valueOf(words.get(1).toUpperCase(Locale.ROOT));
        return new CaseResult(part, name, outcome, detail, detail + "\n" + output);
    }

    /** A Python program's last line is its exception. */
    private static String describeExit(String output) {
        List<String> lines = output.lines().toList();
        return String.join("; ", lines.subList(Math.max(0, lines.size() - 2), lines.size()));
    }
}
