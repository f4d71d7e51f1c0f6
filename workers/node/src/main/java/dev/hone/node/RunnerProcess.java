package dev.hone.node;

import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Problem;
import dev.hone.model.TemporaryDirectory;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import dev.hone.runner.RequestStreams;
import dev.hone.runner.Runner;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One child JVM that runs kernels. */
final class RunnerProcess implements AutoCloseable {
    private static final Duration TICK = Duration.ofMillis(100);
    private static final Duration MAX_START_TIME = Duration.ofMinutes(1);

    /** On a busy machine, a runner that has had a processor for under half its time gets up to this multiple of it. */
    private static final int MAX_DELAY = 5;

    private static final int LOG_TAIL_BYTES = 500;

    private final Process process;
    private final ObjectOutputStream requests;

    /** Empty once the runner has ended. The bound makes a kernel that prints wait for its reader. */
    private final BlockingQueue<Optional<Reply>> replies = new LinkedBlockingQueue<>(16);

    private final Thread listener;
    private final Path log;
    private final Path crashReport;
    private long logBytesAtRequest;
    private boolean stalled;

    RunnerProcess(Path supportLibrary, Map<String, String> environment, Path directory, boolean forGpu)
            throws IOException, InterruptedException {
        log = directory.resolve("runner.log");
        crashReport = directory.resolve("crash.log");
        Files.deleteIfExists(crashReport);
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:+UseSerialGC",
                        "-XX:-UsePerfData",
                        "-XX:MaxRAMPercentage=50",
                        "-XX:-CreateCoredumpOnCrash",
                        "-XX:ErrorFile=" + crashReport.toString().replace("%", "%%"),
                        "-Djava.io.tmpdir=" + directory,
                        "-Duser.language=en",
                        "-Duser.country=US",
                        "-Duser.script=",
                        "-Duser.variant=",
                        "-Xlog:disable",
                        "-cp",
                        location(Runner.class) + File.pathSeparator + location(Problem.class),
                        Runner.class.getName(),
                        supportLibrary.toString())
                .redirectError(log.toFile());
        builder.environment().putAll(environment);
        RunnerEnvironment.adjust(
                builder.environment(), directory, forGpu, Runtime.getRuntime().availableProcessors());
        process = builder.start();
        requests = RequestStreams.writing(process.getOutputStream());
        listener = Thread.ofPlatform().daemon().start(this::listen);
        if (!(receive(MAX_START_TIME) instanceof Reply.Ready)) {
            String said = new String(Files.readAllBytes(log), StandardCharsets.UTF_8)
                    .lines()
                    .findFirst()
                    .orElse("");
            throw HoneException.environment(
                    "the runner did not start: " + said + "\nIt needs libgomp.so.1 (Debian's libgomp1).");
        }
    }

    private static Path location(Class<?> type) {
        return Path.of(URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    @SuppressWarnings("BanSerializableRead") // The only writer is the child process.
    private void listen() {
        try {
            try (ObjectInputStream input = new ObjectInputStream(process.getInputStream())) {
                while (true) {
                    replies.put(Optional.of((Reply) input.readObject()));
                }
            } catch (IOException | ClassNotFoundException | RuntimeException _) {
                replies.put(Optional.empty());
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    boolean isAlive() {
        return process.isAlive();
    }

    void send(Request request) {
        logBytesAtRequest = log.toFile().length();
        try {
            requests.writeObject(request);
            // Until a reset, the stream sends only a reference to what it has sent, such as a problem for each of its
            // fixtures.
            if (!(request instanceof Request.Prepare || request instanceof Request.Check)) {
                requests.reset();
            }
            requests.flush();
        } catch (IOException _) {
            // The runner has ended, which the next receive reports.
            process.destroyForcibly();
        }
    }

    /** The next reply. If the runner crashes or is late, it is gone by the time the failure is returned. */
    Reply receive(Duration deadline) throws IOException, InterruptedException {
        // Most replies come sooner than the runner's processor time can be read.
        Optional<Reply> quick = replies.poll(TICK.toMillis(), TimeUnit.MILLISECONDS);
        if (quick != null) {
            return quick.isPresent() ? quick.get() : crashed();
        }
        // Counting ticks leaves out the time for which both processes were suspended.
        long due = deadline.dividedBy(TICK);
        Duration spent = processorTime().plus(deadline.dividedBy(2));
        for (long ticks = 0;
                ticks <= due || (ticks <= MAX_DELAY * due && processorTime().compareTo(spent) < 0);
                ticks++) {
            Optional<Reply> reply = replies.poll(TICK.toMillis(), TimeUnit.MILLISECONDS);
            if (reply != null) {
                return reply.isPresent() ? reply.get() : crashed();
            }
        }
        stalled = processorTime().compareTo(spent) < 0;
        close();
        return new Reply.Failed(new Failure(
                Failure.Kind.TIMEOUT,
                String.format(Locale.ROOT, "it was stopped after %.1f s", deadline.toMillis() / 1e3)));
    }

    /** Whether it was killed for being late although it had hardly run. */
    boolean hasStalled() {
        return stalled;
    }

    private Duration processorTime() {
        return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }

    private Reply crashed() throws IOException, InterruptedException {
        process.waitFor(Duration.ofSeconds(10));
        close();
        // A write to a mapped file that finds the disk full is a crash too, and no kernel's fault.
        TemporaryDirectory.check();
        String report = Files.exists(crashReport) ? Files.readString(crashReport, StandardCharsets.ISO_8859_1) : "";
        Matcher signal = Pattern.compile("SIG(SEGV|BUS|ILL|FPE)").matcher(report);
        String cause = !signal.find()
                ? "the runner ended with exit code " + process.exitValue()
                        + lastLogLine().map(line -> ": " + line).orElse("")
                : switch (signal.group()) {
                    case "SIGILL" -> "it ran an instruction that this CPU lacks (SIGILL)";
                    case "SIGFPE" -> "it divided by zero (SIGFPE)";
                    default -> "it accessed memory outside its buffers (" + signal.group() + ")";
                };
        return new Reply.Failed(new Failure(Failure.Kind.CRASH, cause));
    }

    /** Of those written since the last request. A driver that aborts, as HIP does at a kernel's fault, says why there. */
    private Optional<String> lastLogLine() {
        try (InputStream input = Files.newInputStream(log)) {
            input.skipNBytes(Math.max(logBytesAtRequest, Files.size(log) - LOG_TAIL_BYTES));
            return new String(input.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .map(String::strip)
                    .filter(line -> !line.isEmpty())
                    .reduce((_, later) -> later);
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /** Kills the runner and waits until it is gone, so that nothing of it runs under the next kernel. */
    @Override
    public void close() {
        process.destroyForcibly();
        // Not through onExit, which needs a free thread of the common pool.
        boolean interrupted = false;
        while (process.isAlive()) {
            try {
                process.waitFor();
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        listener.interrupt();
        // Another thread may be waiting for a reply, and the listener may not have told it.
        replies.clear();
        replies.offer(Optional.empty());
    }
}
