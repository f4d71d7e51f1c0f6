package dev.hone.bench.qualify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import dev.hone.bench.qualify.ExternalCallers.Call;
import dev.hone.model.Code;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.GpuDevice;
import dev.hone.node.Gpus;
import dev.hone.node.KernelSource;
import dev.hone.node.Machine;
import dev.hone.node.bundle.Prebuilt;
import dev.hone.runner.SmokeTest;
import dev.hone.runner.driver.Card;
import dev.hone.tuner.bundle.BundleSession;
import dev.hone.tuner.bundle.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs the parts of an unpacked archive on the node. */
final class Qualification {
    static final String RESULTS = "results.jsonl";

    private final Path root;
    private final Path out;
    private final String python;

    private final QualificationManifest manifest;
    private final Prebuilt prebuilt;
    private final Device device;
    private final CaseResults results;

    /** Refuses a node that cannot run the archive. */
    Qualification(Path root, Path out, String python) throws IOException {
        this.root = root;
        this.out = out;
        this.python = python;

        manifest = Json.MAPPER.readValue(
                root.resolve(QualificationManifest.FILE_NAME).toFile(), QualificationManifest.class);
        prebuilt = new Prebuilt(root, manifest.kernels(), System.getenv());
        device = manifest.platform().discover(prebuilt, manifest.threads());
        results = new CaseResults(out, manifest.id(), device.description() + "; " + device.details());
    }

    Device device() {
        return device;
    }

    CaseResults results() {
        return results;
    }

    /** Leaves out the cases that have passed before. Nothing that goes wrong in a part stops the next. */
    void run(Part part, Deadline deadline) {
        results.reopen(part);
        manifest.skipped().stream().filter(each -> each.part() == part).forEach(results::add);
        try {
            switch (part) {
                case DRIVER -> testDriver(deadline);
                case INTRINSICS, RANDOM, RECOVERY -> runCases(part, deadline);
                case EXAMPLES -> {
                    for (String bundle : QualificationManifest.EXAMPLES) {
                        int left =
                                QualificationManifest.EXAMPLES.size() - QualificationManifest.EXAMPLES.indexOf(bundle);
                        tune(part, bundle, bundle + ".jsonl", deadline.share(1.0 / left));
                    }
                }
                case LIBRARY -> callLibrary(deadline);
                case TUNING -> tune(part, QualificationManifest.BENCHMARK, RESULTS, deadline);
                case BENCHMARK -> benchmark(deadline);
            }
        } catch (IOException | RuntimeException error) {
            record(failure(part, "the rest", error, deadline));
        }
    }

    private static CaseResult failure(Part part, String name, Exception error, Deadline deadline) {
        return deadline.hasPassed()
                ? CaseResult.notRun(part, name, Deadline.PASSED)
                : CaseResult.failed(
                        part, name, String.valueOf(error.getMessage()), Throwables.getStackTraceAsString(error));
    }

    private void record(CaseResult result) {
        results.add(result);
        if (result.outcome() == CaseResult.Outcome.FAILED) {
            System.err.printf("%s: %s failed: %s%n", result.part(), result.name(), result.detail());
        }
    }

    /** It is closed at the deadline, which ends whatever it is running. */
    private Machine machine(Deadline deadline) throws IOException {
        Machine machine = new Machine(prebuilt, device, Machine.processName());
        deadline.then(machine::close);
        Runtime.getRuntime().addShutdownHook(new Thread(machine::close));
        return machine;
    }

    /** On the first card of the device's kind that is not busy. */
    private void testDriver(Deadline deadline) throws IOException {
        if (manifest.smokeTest().isEmpty()) {
            record(CaseResult.skipped(Part.DRIVER, "all", "a CPU has no driver"));
            return;
        }
        List<SmokeTest.Step> steps = List.of();
        try (Machine machine = machine(deadline)) {
            for (Card card : Gpus.survey(
                            prebuilt, ((GpuDevice) device).architecture().vendor())
                    .cards()) {
                boolean open = steps.stream().allMatch(step -> step.status() == SmokeTest.Status.SKIPPED);
                if (open && device.description().contains(card.name())) {
                    steps = machine.smokeTest(card, manifest.smokeTest().get());
                }
            }
        }
        if (deadline.hasPassed()) {
            record(CaseResult.notRun(Part.DRIVER, "all", Deadline.PASSED));
            return;
        }
        for (SmokeTest.Step step : steps) {
            record(
                    switch (step.status()) {
                        case PASSED -> CaseResult.passed(Part.DRIVER, step.name(), "");
                        case SKIPPED -> CaseResult.notRun(Part.DRIVER, step.name(), step.detail());
                        case FAILED ->
                            CaseResult.failed(
                                    Part.DRIVER,
                                    step.name(),
                                    step.detail(),
                                    "The kernel is " + file(manifest.smokeTest().get()) + ".");
                    });
        }
    }

    private void runCases(Part part, Deadline deadline) throws IOException {
        List<Case> cases = Stream.<Case>concat(manifest.lanes().stream(), manifest.checks().stream())
                .filter(each -> each.part() == part)
                .toList();
        // A recovery is shown only by a whole sequence.
        boolean whole = part == Part.RECOVERY && !cases.stream().allMatch(each -> results.isSettled(part, each.name()));
        try (Machine machine = machine(deadline)) {
            for (Case each : cases) {
                if (whole || !results.isSettled(part, each.name())) {
                    record(runCase(each, machine, deadline));
                }
            }
        }
    }

    private CaseResult runCase(Case each, Machine machine, Deadline deadline) {
        CaseResult late = CaseResult.notRun(each.part(), each.name(), Deadline.PASSED);
        if (deadline.hasPassed()) {
            return late;
        }
        try {
            CaseResult result = each.run(machine, this::file);
            // A runner that is ended at the deadline looks like a kernel that crashed.
            return deadline.hasPassed() ? late : result;
        } catch (RuntimeException error) {
            return failure(each.part(), each.name(), error, deadline);
        }
    }

    private String file(Code code) {
        return manifest.kernels().get(((Code.Precompiled) code).digest()) instanceof KernelSource.Built built
                ? built.entry().file() + " in the archive"
                : "missing";
    }

    private void tune(Part part, String bundle, String results, Deadline deadline) throws IOException {
        try (BundleSession session = session(bundle, results)) {
            Stopwatch clock = Stopwatch.createStarted();
            try {
                session.run(Optional.of(deadline.remaining()), clock::elapsed);
            } catch (RuntimeException error) {
                record(failure(part, bundle, error, deadline));
            }
            session.progress().forEach(shape -> record(judge(part, shape, results)));
        }
    }

    private BundleSession session(String bundle, String results) throws IOException {
        BundleSession session = new BundleSession(root.resolve(bundle), out.resolve(results), System.getenv(), _ -> {});
        Runtime.getRuntime().addShutdownHook(new Thread(session::close));
        return session;
    }

    /** These kernels are right, so a rejection is Hone's fault, unless a candidate only did not fit. */
    private static CaseResult judge(Part part, BundleSession.Progress shape, String results) {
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
            return CaseResult.failed(
                    part, name, faults + shape.problem().orElse(""), "Every trial is in " + results + ".");
        }
        String tried = "%d of %d candidates tried".formatted(shape.tried(), shape.tried() + shape.left());
        return shape.hasWinner()
                ? CaseResult.passed(part, name, tried)
                : CaseResult.notRun(part, name, "no final yet, with " + tried);
    }

    private void callLibrary(Deadline deadline) {
        ExternalCallers callers = new ExternalCallers(Part.LIBRARY, deadline, this::record);
        callers.run(
                List.of(root.resolve(QualificationManifest.C_CALLER).toString()), unsettled(new Call("from C", "")));
        callers.run(
                script("callers.py", root.resolve(QualificationManifest.LIBRARY).toString()),
                unsettled(
                        new Call("from PyTorch", "plain"),
                        new Call("on another stream", "stream"),
                        new Call("in a CUDA graph", "graph"),
                        new Call("under torch.compile", "compile")));
    }

    private List<Call> unsettled(Call... calls) {
        return Stream.of(calls)
                .filter(call -> !results.isSettled(Part.LIBRARY, call.name()))
                .toList();
    }

    /** Always from the start, since more tuning may have changed the winners. */
    private void benchmark(Deadline deadline) throws IOException {
        List<Call> calls = new ArrayList<>();
        try (BundleSession session = session(QualificationManifest.BENCHMARK, RESULTS)) {
            for (BundleSession.Progress shape : session.progress()) {
                String name = shape.name();
                Map<String, String> folders =
                        requireNonNull(manifest.libraries().get(name));
                // The program checks what it times, so a case that tuning has not reached still gets a figure.
                String folder = shape.winner()
                        .map(winner -> requireNonNull(folders.get(winner.toString())))
                        .orElseGet(() -> folders.values().iterator().next());
                calls.add(new Call(
                        name,
                        "%s@%s@%s".formatted(name, shape.hasWinner() ? "winner" : "default", root.resolve(folder))));
            }
        }
        new ExternalCallers(Part.BENCHMARK, deadline, this::record).run(script("winners.py"), calls);
    }

    /** The scripts take the kind of device first. */
    private List<String> script(String name, String... arguments) {
        Stream<String> start = Stream.of(
                python,
                "-B",
                root.resolve(QualificationManifest.PYTHON).resolve(name).toString(),
                device.isAccelerator() ? "cuda" : "cpu");
        return Stream.concat(start, Stream.of(arguments)).toList();
    }
}
