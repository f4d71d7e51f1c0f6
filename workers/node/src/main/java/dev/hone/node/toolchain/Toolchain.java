package dev.hone.node.toolchain;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.io.Resources;
import dev.hone.model.HoneException;
import dev.hone.model.TemporaryDirectory;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The programs of one LLVM installation. */
public final class Toolchain {
    public static final int RELEASE = 22;

    public static final List<String> PROGRAMS =
            List.of("mlir-opt", "mlir-translate", "opt", "llc", "ld.lld", "llvm-ifs", "llvm-ar", "llvm-objcopy");

    /** The launcher prints the same lines. */
    public static final String INSTALL_HINT = """
            On Debian: sudo apt-get update && sudo apt-get install mlir-22-tools llvm-22 lld-22 libgomp1
            On Ubuntu, the same after: wget https://apt.llvm.org/llvm.sh && sudo bash llvm.sh 22
            Without root: micromamba create -y -p ~/.local/share/hone/toolchain-22 --override-channels -c conda-forge \
            mlir=22 llvm-tools=22 lld=22 libgomp openjdk=25 maven
            Or set HONE_LLVM to a directory that holds LLVM 22's programs.""";

    private static final Pattern VERSION = Pattern.compile("(?:LLVM version|LLD) (\\d+)");
    private static final Duration MAX_RUN_TIME = Duration.ofMinutes(10);
    private static final int MAX_MESSAGE_LENGTH = 2000;

    /** The exit codes of a process that somebody stopped: SIGHUP, SIGINT, SIGKILL and SIGTERM. */
    private static final Set<Integer> STOPPED = Set.of(129, 130, 137, 143);

    private static final List<String> OTHER_TRIPLES = List.of("x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu");

    private final Map<String, Path> programs;
    private final Map<String, String> environment;
    private final String banner;
    private final Map<String, Optional<String>> triples = new ConcurrentHashMap<>();

    private Toolchain(Map<String, Path> programs, Map<String, String> environment) {
        this.environment = Map.copyOf(environment);
        this.programs = programs;
        try {
            banner = run("", "llc", "--version");
        } catch (ToolFailure failure) {
            throw HoneException.environment(failure.getMessage() + "\n" + INSTALL_HINT);
        }
    }

    /**
     * The toolchain that HONE_LLVM names, or else the one on the PATH. No other release will do, even a later one: MLIR's
     * syntax and the GPU intrinsics change between releases, and the errors would be blamed on candidates.
     */
    public static Toolchain find(Map<String, String> environment) {
        String home = environment.getOrDefault("HONE_LLVM", "");
        List<Path> directories = home.isEmpty()
                ? Splitter.on(File.pathSeparator)
                        .omitEmptyStrings()
                        .splitToStream(environment.getOrDefault("PATH", ""))
                        .map(Path::of)
                        .toList()
                : List.of(Path.of(home, "bin"), Path.of(home));
        Map<String, Path> programs = new HashMap<>();
        StringBuilder others = new StringBuilder();
        for (String name : PROGRAMS) {
            executables(directories, name + "-" + RELEASE)
                    .findFirst()
                    .or(() -> unsuffixed(directories, name, others))
                    .ifPresent(file -> programs.put(name, file));
        }
        String missing =
                PROGRAMS.stream().filter(name -> !programs.containsKey(name)).collect(joining(", "));
        if (!missing.isEmpty()) {
            String place = home.isEmpty() ? "on the PATH" : "in HONE_LLVM (" + home + ")";
            throw HoneException.environment("the MLIR toolchain is incomplete: there is no %s of LLVM %d %s.\n%s%s"
                    .formatted(missing, RELEASE, place, others, INSTALL_HINT));
        }
        return new Toolchain(programs, environment);
    }

    private static Stream<Path> executables(List<Path> directories, String name) {
        return directories.stream()
                .map(directory -> directory.resolve(name).toAbsolutePath())
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file));
    }

    /** The first that says it is of the release. If none does, {@code others} gets a line about each. */
    private static Optional<Path> unsuffixed(List<Path> directories, String name, StringBuilder others) {
        StringBuilder passedOver = new StringBuilder();
        for (Path file : executables(directories, name).toList()) {
            String said;
            try {
                said = run(Map.of(name, file), "", List.of(List.of(name, "--version")));
            } catch (ToolFailure failure) {
                passedOver.append("%s does not run: %s\n".formatted(file, failure.getMessage()));
                continue;
            }
            Matcher version = VERSION.matcher(said);
            if (!version.find()) {
                passedOver.append("%s is not LLVM's.\n".formatted(file));
            } else if (version.group(1).equals(Integer.toString(RELEASE))) {
                return Optional.of(file);
            } else {
                passedOver.append("%s is of LLVM %s.\n".formatted(file, version.group(1)));
            }
        }
        others.append(passedOver);
        return Optional.empty();
    }

    /** The variables that it was found by. */
    public Map<String, String> environment() {
        return environment;
    }

    public Path path(String program) {
        return requireNonNull(programs.get(program));
    }

    public String version() {
        return field("LLVM version (\\S+)");
    }

    String triple() {
        return field("Default target: (\\S+)");
    }

    /** That of the architecture which has a CPU model: this machine's, or else one that code can be emitted for. */
    String triple(String model) throws ToolFailure {
        if (model.equals("native") || model.equals(Compiler.BASELINE)) {
            return triple();
        }
        return triples.computeIfAbsent(
                        model,
                        _ -> Stream.concat(Stream.of(triple()), OTHER_TRIPLES.stream())
                                .filter(triple -> knows(triple, model))
                                .findFirst())
                .orElseThrow(() -> new ToolFailure("LLVM knows no CPU named " + model));
    }

    private boolean knows(String triple, String model) {
        try {
            run("", "llc", "-mtriple=" + triple, "-mcpu=" + model);
            return true;
        } catch (ToolFailure _) {
            return false;
        }
    }

    String hostCpu() {
        return field("Host CPU: \\(?([\\w.-]+)");
    }

    private String field(String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(banner);
        if (!matcher.find()) {
            throw HoneException.environment(
                    "%s does not answer --version as LLVM's llc does.\n%s".formatted(path("llc"), INSTALL_HINT));
        }
        return matcher.group(1);
    }

    String run(String input, String... command) throws ToolFailure {
        return run(input, List.of(List.of(command)));
    }

    /** Runs programs with each one's output piped into the next, and returns the last one's. */
    String run(String input, List<List<String>> commands) throws ToolFailure {
        return run(programs, input, commands);
    }

    /** The text of an LLVM module that comes with this package. */
    static String resource(String name) throws IOException {
        return Resources.toString(Resources.getResource(Toolchain.class, name), StandardCharsets.UTF_8);
    }

    static List<String> with(List<String> command, String... more) {
        List<String> longer = new ArrayList<>(command);
        longer.addAll(List.of(more));
        return longer;
    }

    private static String run(Map<String, Path> programs, String input, List<List<String>> commands)
            throws ToolFailure {
        List<ProcessBuilder> builders = new ArrayList<>();
        for (List<String> command : commands) {
            List<String> line = new ArrayList<>(command);
            line.set(0, requireNonNull(programs.get(command.getFirst())).toString());
            builders.add(new ProcessBuilder(line));
        }
        List<Process> processes = List.of();
        try (ExecutorService threads =
                Executors.newThreadPerTaskExecutor(Thread.ofPlatform().daemon().factory())) {
            try {
                processes = ProcessBuilder.startPipeline(builders);
                return communicate(input, commands, processes, threads);
            } finally {
                processes.forEach(Process::destroyForcibly);
            }
        } catch (IOException | ExecutionException error) {
            throw HoneException.environment("cannot run the toolchain: " + error.getMessage());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw HoneException.environment("interrupted");
        }
    }

    private static String communicate(
            String input, List<List<String>> commands, List<Process> processes, ExecutorService threads)
            throws ToolFailure, ExecutionException, InterruptedException {
        // A program that refuses its input may close the pipe first. Its exit code tells.
        var _ = threads.submit(() -> {
            try (OutputStream stream = processes.getFirst().getOutputStream()) {
                stream.write(input.getBytes(StandardCharsets.UTF_8));
            }
            return input;
        });
        Future<String> output =
                threads.submit(() -> processes.getLast().inputReader().readAllAsString());
        List<Future<String>> errors = processes.stream()
                .map(process -> threads.submit(() -> process.errorReader().readAllAsString()))
                .toList();
        for (int index = 0; index < processes.size(); index++) {
            String name = commands.get(index).getFirst();
            Process process = processes.get(index);
            if (!process.waitFor(MAX_RUN_TIME)) {
                throw new ToolFailure("%s took more than %d minutes".formatted(name, MAX_RUN_TIME.toMinutes()));
            }
            String said = errors.get(index).get().strip();
            if (STOPPED.contains(process.exitValue())) {
                throw HoneException.environment("%s was stopped (exit code %d) %s"
                        .formatted(name, process.exitValue(), said)
                        .strip());
            }
            if (process.exitValue() != 0 || said.contains("is not a recognized processor")) {
                TemporaryDirectory.checkAfter(said);
                throw new ToolFailure(name + ": " + said.substring(0, Math.min(said.length(), MAX_MESSAGE_LENGTH)));
            }
        }
        return output.get();
    }
}
