package dev.hone.bench.qualify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import dev.hone.model.Code;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.node.Builder;
import dev.hone.node.Gpus;
import dev.hone.node.Machine;
import dev.hone.node.bundle.Prebuilt;
import dev.hone.runner.SmokeTest;
import dev.hone.runner.driver.Card;
import dev.hone.tuner.bundle.Json;
import dev.hone.tuner.bundle.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Runs the parts of an unpacked archive on the node. */
final class Qualification {
    static final String RESULTS = "results.jsonl";

    private final Path root;
    private final Path out;
    private final String python;
    private final Consumer<String> notes;
    private final Inventory inventory;
    private final Prebuilt builder;
    private final Device device;
    private final Verdicts verdicts;

    /** Refuses a node that cannot run the archive. */
    Qualification(Path root, Path out, String python, Consumer<String> notes) throws IOException {
        this.root = root;
        this.out = out;
        this.python = python;
        this.notes = notes;
        inventory = Json.MAPPER.readValue(root.resolve(Inventory.FILE_NAME).toFile(), Inventory.class);
        builder = new Prebuilt(root, inventory.kernels(), System.getenv());
        device = inventory.platform().discover(builder, inventory.threads());
        verdicts = new Verdicts(out, inventory.id(), device.description() + "; " + device.features());
    }

    Device device() {
        return device;
    }

    Verdicts verdicts() {
        return verdicts;
    }

    /** Leaves out the cases that have passed before. Nothing that goes wrong in a part stops the next. */
    void run(Part part, Deadline deadline) {
        verdicts.reopen(part);
        inventory.skipped().stream().filter(each -> each.part() == part).forEach(verdicts::add);
        try {
            switch (part) {
                case DRIVER -> testDriver(deadline);
                case INTRINSICS, RANDOM, RECOVERY -> runCases(part, deadline);
                case EXAMPLES -> {
                    for (String bundle : Inventory.EXAMPLES) {
                        int left = Inventory.EXAMPLES.size() - Inventory.EXAMPLES.indexOf(bundle);
                        tune(part, bundle, bundle + ".jsonl", deadline.share(1.0 / left));
                    }
                }
                case LIBRARY -> callLibrary(deadline);
                case TUNING -> tune(part, Inventory.BENCHMARK, RESULTS, deadline);
                case BENCHMARK -> benchmark(deadline);
            }
        } catch (IOException | RuntimeException error) {
            record(failure(part, "the rest", error, deadline));
        }
    }

    private static Verdict failure(Part part, String name, Exception error, Deadline deadline) {
        return deadline.hasPassed()
                ? Verdict.notRun(part, name, Deadline.PASSED)
                : Verdict.failed(
                        part, name, String.valueOf(error.getMessage()), Throwables.getStackTraceAsString(error));
    }

    private void record(Verdict verdict) {
        verdicts.add(verdict);
        if (verdict.outcome() == Verdict.Outcome.FAILED) {
            notes.accept("%s: %s failed: %s".formatted(verdict.part(), verdict.name(), verdict.detail()));
        }
    }

    /** It is closed at the deadline, which ends whatever it is running. */
    private Machine machine(Deadline deadline) throws IOException {
        Machine machine = new Machine(builder, device, Machine.processName());
        deadline.then(machine::close);
        Runtime.getRuntime().addShutdownHook(new Thread(machine::close));
        return machine;
    }

    /** On the first card of the device's kind that is not busy. */
    private void testDriver(Deadline deadline) throws IOException {
        if (inventory.smokeTest().isEmpty()) {
            record(Verdict.skipped(Part.DRIVER, "all", "a CPU has no driver"));
            return;
        }
        List<SmokeTest.Step> steps = List.of();
        try (Machine machine = machine(deadline)) {
            for (Card card :
                    Gpus.survey(builder, device.gpu().orElseThrow().vendor()).cards()) {
                boolean open = steps.stream().allMatch(step -> step.status() == SmokeTest.Status.SKIPPED);
                if (open && device.description().contains(card.name())) {
                    steps = machine.smokeTest(card, inventory.smokeTest().get());
                }
            }
        }
        if (deadline.hasPassed()) {
            record(Verdict.notRun(Part.DRIVER, "all", Deadline.PASSED));
            return;
        }
        for (SmokeTest.Step step : steps) {
            record(
                    switch (step.status()) {
                        case PASSED -> Verdict.passed(Part.DRIVER, step.name(), "");
                        case SKIPPED -> Verdict.notRun(Part.DRIVER, step.name(), step.detail());
                        case FAILED ->
                            Verdict.failed(
                                    Part.DRIVER,
                                    step.name(),
                                    step.detail(),
                                    "The kernel is "
                                            + file(inventory.smokeTest().get()) + ".");
                    });
        }
    }

    private void runCases(Part part, Deadline deadline) throws IOException {
        List<Case> cases = Stream.<Case>concat(inventory.lanes().stream(), inventory.checks().stream())
                .filter(each -> each.part() == part)
                .toList();
        // A recovery is shown only by a whole sequence.
        boolean whole =
                part == Part.RECOVERY && !cases.stream().allMatch(each -> verdicts.isSettled(part, each.name()));
        try (Machine machine = machine(deadline)) {
            for (Case each : cases) {
                if (!whole && verdicts.isSettled(part, each.name())) {
                    continue;
                }
                record(verdict(each, machine, deadline));
            }
        }
    }

    private Verdict verdict(Case each, Machine machine, Deadline deadline) {
        Verdict late = Verdict.notRun(each.part(), each.name(), Deadline.PASSED);
        if (deadline.hasPassed()) {
            return late;
        }
        try {
            Verdict verdict = each.run(machine, this::file);
            // A runner that is ended at the deadline looks like a kernel that crashed.
            return deadline.hasPassed() ? late : verdict;
        } catch (RuntimeException error) {
            return failure(each.part(), each.name(), error, deadline);
        }
    }

    private String file(Code code) {
        return inventory.kernels().get(code.mlir()) instanceof Builder.Built built
                ? built.entry().file() + " in the archive"
                : "missing";
    }

    private void tune(Part part, String bundle, String results, Deadline deadline) throws IOException {
        try (Session session = session(bundle, results)) {
            Stopwatch clock = Stopwatch.createStarted();
            try {
                session.run(Optional.of(deadline.remaining()), clock::elapsed);
            } catch (RuntimeException error) {
                record(failure(part, bundle, error, deadline));
            }
            session.progress().forEach(shape -> record(judge(part, shape, results)));
        }
    }

    private Session session(String bundle, String results) throws IOException {
        Session session = new Session(root.resolve(bundle), out.resolve(results), System.getenv(), _ -> {});
        Runtime.getRuntime().addShutdownHook(new Thread(session::close));
        return session;
    }

    /** These kernels are right, so a rejection is Hone's fault, unless a candidate only did not fit. */
    private static Verdict judge(Part part, Session.Progress shape, String results) {
        String name = shape.name();
        String faults = shape.rejections().entrySet().stream()
                .filter(entry -> entry.getValue().kind() != Failure.Kind.UNFIT)
                .map(entry -> "a candidate %s: %s%n--set %s%n"
                        .formatted(
                                entry.getValue().kind().phrase(),
                                entry.getValue().message(),
                                entry.getKey()))
                .collect(joining());
        if (!faults.isEmpty() || shape.problem().isPresent()) {
            return Verdict.failed(
                    part, name, faults + shape.problem().orElse(""), "Every trial is in " + results + ".");
        }
        String tried = "%d of %d candidates tried".formatted(shape.tried(), shape.tried() + shape.left());
        return shape.hasWinner()
                ? Verdict.passed(part, name, tried)
                : Verdict.notRun(part, name, "no final yet, with " + tried);
    }

    private void callLibrary(Deadline deadline) {
        call(
                Part.LIBRARY,
                List.of(root.resolve(Inventory.C_CALLER).toString()),
                List.of(new Programs.Call("from C", "")),
                deadline);
        call(
                Part.LIBRARY,
                script("callers.py", root.resolve(Inventory.LIBRARY).toString()),
                List.of(
                        new Programs.Call("from PyTorch", "plain"),
                        new Programs.Call("on another stream", "stream"),
                        new Programs.Call("in a CUDA graph", "graph"),
                        new Programs.Call("under torch.compile", "compile")),
                deadline);
    }

    private void call(Part part, List<String> command, List<Programs.Call> calls, Deadline deadline) {
        List<Programs.Call> open = calls.stream()
                .filter(call -> !verdicts.isSettled(part, call.name()))
                .toList();
        Programs.run(part, command, open, deadline, this::record);
    }

    /** Always from the start, since more tuning may have changed the winners. */
    private void benchmark(Deadline deadline) throws IOException {
        List<Programs.Call> calls = new ArrayList<>();
        try (Session session = session(Inventory.BENCHMARK, RESULTS)) {
            for (Session.Progress shape : session.progress()) {
                String name = shape.name();
                Map<String, String> folders =
                        requireNonNull(inventory.libraries().get(name));
                // The program checks what it times, so a case that tuning has not reached still gets a figure.
                String folder = shape.winner()
                        .map(winner -> requireNonNull(folders.get(winner.toString())))
                        .orElseGet(() -> folders.values().iterator().next());
                calls.add(new Programs.Call(
                        name,
                        "%s@%s@%s".formatted(name, shape.hasWinner() ? "winner" : "default", root.resolve(folder))));
            }
        }
        Programs.run(Part.BENCHMARK, script("winners.py"), calls, deadline, this::record);
    }

    /** The scripts take the kind of device first. */
    private List<String> script(String name, String... arguments) {
        Stream<String> start = Stream.of(
                python,
                "-B",
                root.resolve(Inventory.PYTHON).resolve(name).toString(),
                device.gpu().isPresent() ? "cuda" : "cpu");
        return Stream.concat(start, Stream.of(arguments)).toList();
    }
}
