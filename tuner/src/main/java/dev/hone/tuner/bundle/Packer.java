package dev.hone.tuner.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.hone.model.Candidate;
import dev.hone.model.HoneException;
import dev.hone.model.Problem;
import dev.hone.node.BatchCompiler;
import dev.hone.node.Devices;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.Platform;
import dev.hone.node.bundle.Precompiler;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.RangePlan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.range.CheckedSizes;
import dev.hone.tuner.range.RangeGrid;
import dev.hone.tuner.roofline.Probe;
import dev.hone.tuner.search.Configuration;
import dev.hone.tuner.tuning.CandidateList;
import dev.hone.tuner.tuning.DatabaseLog;
import dev.hone.tuner.tuning.ReportMetadata;
import dev.hone.tuner.tuning.Settings;
import dev.hone.tuner.tuning.StageOrder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes one bundle: chooses each plan's candidates, compiles them, and writes the archive. */
public final class Packer {
    /**
     * What became of a plan.
     *
     * @param candidates the new ones that the bundle has
     * @param ofStages how many new ones its stages have, less those of stages that an earlier function has too
     * @param known how many the device has measured before
     * @param refusals why some proposals gave no code
     */
    public record Share(
            Plan plan, List<Configuration> candidates, int ofStages, int known, List<HoneException> refusals) {
        /** With those of its stages. */
        public int allNew() {
            return candidates.size() + ofStages;
        }
    }

    private final Destination destination;
    private final Settings settings;
    private final ResultsDatabase database;
    private final Origin origin;
    private final Path scratch;
    private final Precompiler precompiler;
    private final List<BundleManifest.Payload> payloads = new ArrayList<>();
    private final List<BundleManifest.RangePayload> ranges = new ArrayList<>();
    private final List<BundleManifest.ProbeJob> probes = new ArrayList<>();

    /** The database is only read, and the workspace is the caller's to close. */
    public Packer(
            Path project,
            Destination destination,
            Settings settings,
            ResultsDatabase database,
            Toolchain toolchain,
            Workspace workspace)
            throws IOException {
        this.destination = destination;
        this.settings = settings;
        this.database = database;
        Platform platform = destination.platform();
        origin = new Origin(
                project.toString(),
                platform.device(),
                Devices.fingerprint(toolchain, platform.device()),
                destination.threads(),
                settings.profile().trialTime(),
                settings.cache(),
                settings.strategy().toString(),
                settings.seed());
        scratch = workspace.root().resolve("bundle");
        BatchCompiler compiler = new BatchCompiler(
                new Compiler(toolchain, workspace.root()),
                workspace,
                platform.host().device().model());
        precompiler = new Precompiler(compiler, scratch);
    }

    /** What the plans must be made for. */
    public Target target() {
        return origin.on(origin.compiledFor());
    }

    /** The smallest go first, so that a short session gets through as many as it can. */
    public List<Share> add(List<Plan> portable, Consumer<Plan> begun) {
        List<Plan> functions = portable.stream()
                .sorted(Comparator.comparingDouble(plan ->
                        plan.operations() + (double) plan.problem().signature().bytes()))
                .map(plan -> destination
                        .known()
                        .map(known -> plan.on(known.device().named(known.name())))
                        .orElse(plan))
                .toList();
        Map<Subject, DatabaseLog> logs = new HashMap<>();
        Function<Plan, DatabaseLog> log =
                plan -> logs.computeIfAbsent(plan.subject(), _ -> DatabaseLog.reading(plan, database));
        StageOrder order = new StageOrder(functions, settings);
        List<Share> shares = new ArrayList<>();
        SequencedMap<Subject, Chosen> chosen = new LinkedHashMap<>();
        Set<Subject> needed = new HashSet<>();
        int ofStages = 0;
        boolean followsStage = false;
        for (Plan plan : order.plans()) {
            begun.accept(plan);
            CandidateList list = CandidateList.of(plan, order, log);
            Chosen own = choose(plan, list);
            chosen.put(plan.subject(), own);
            boolean isStage = plan.subject().isStage();
            // An import finds a stage through its function, which is therefore in the bundle too, if only for a final.
            if (!list.isSettled() || (followsStage && !isStage)) {
                needed.add(plan.subject());
            }
            followsStage = isStage && (followsStage || !list.isSettled());
            if (!isStage) {
                shares.add(new Share(plan, own.fresh(), ofStages, list.known(), list.refusals()));
            }
            ofStages = isStage ? ofStages + own.fresh().size() : 0;
        }
        List<RangePlan> open = RangePlan.among(functions).stream()
                .filter(range ->
                        range.anchors().stream().map(Plan::subject).anyMatch(needed::contains) || !isServed(range, log))
                .toList();
        open.forEach(range -> range.anchors().forEach(anchor -> needed.add(anchor.subject())));
        chosen.keySet().retainAll(needed);
        int first = payloads.size();
        chosen.values()
                .forEach(own -> payloads.add(new BundleManifest.Payload(
                        own.task,
                        precompiler.add(own.portable.problem()),
                        own.portable.checkingBytes(),
                        own.candidates)));
        List<Subject> places = List.copyOf(chosen.keySet());
        for (RangePlan range : open) {
            List<Subject> anchors = range.anchors().stream().map(Plan::subject).toList();
            add(
                    range,
                    anchors.stream()
                            .map(anchor -> requireNonNull(chosen.get(anchor)))
                            .toList(),
                    anchors.stream()
                            .map(anchor -> first + places.indexOf(anchor))
                            .toList());
        }
        return shares;
    }

    /** A plan's candidates, compiled. {@code portable} is the plan for the architecture. */
    private record Chosen(Plan plan, Plan portable, BundleTask task, Map<String, Candidate> candidates) {
        List<Configuration> fresh() {
            return task.candidates().stream()
                    .filter(each -> each.score().isEmpty())
                    .map(each -> new Configuration(each.configuration()))
                    .toList();
        }
    }

    private Chosen choose(Plan plan, CandidateList list) {
        Plan portable = plan.on(origin.compiledFor());
        List<BundleTask.Entry> entries = new ArrayList<>();
        Map<String, Candidate> candidates = new LinkedHashMap<>();
        list.choose(pick -> {
            Candidate own = pick.candidate();
            String key = Origin.key(portable, own);
            entries.add(new BundleTask.Entry(key, pick.configuration().values(), pick.score()));
            candidates.put(key, precompiler.add(new Candidate(key, own.code(), own.checked(), own.rewrite())));
        });
        BundleTask task = new BundleTask(
                plan.subject().kernel(),
                plan.subject().shape(),
                plan.space().defaults().values(),
                entries,
                list.winner().map(winner -> Origin.key(portable, winner)));
        return new Chosen(plan, portable, task, candidates);
    }

    /** Whether a range's stored winner is made of its anchors' winners. */
    private boolean isServed(RangePlan range, Function<Plan, DatabaseLog> logs) {
        List<String> winners = range.anchors().stream()
                .flatMap(anchor -> logs.apply(anchor).winner().stream())
                .map(Winner::key)
                .toList();
        return database.winner(range.subject())
                .flatMap(winner -> new RangeTable(database).split(winner.key()))
                .filter(split -> winners.containsAll(split.variants()))
                .isPresent();
    }

    /** The node cannot compile, so it gets a reference for each size that any winners and any split may need. */
    private void add(RangePlan range, List<Chosen> anchors, List<Integer> places) {
        Map<String, CheckedSizes> checks = new LinkedHashMap<>();
        anchors.forEach(anchor -> anchor.task
                .candidates()
                .forEach(entry ->
                        checks.put(entry.key(), anchor.plan.checkedSizes(new Configuration(entry.configuration())))));
        RangePlan portable = new RangePlan(range.range(), Lists.transform(anchors, Chosen::portable));
        Map<String, Problem> problems = new LinkedHashMap<>();

        for (Shape size : checks.values().stream()
                .reduce(CheckedSizes::plus)
                .map(all -> all.pool(range.range(), RangeGrid.cells(range.range())))
                .orElse(List.of())) {
            problems.put(
                    size.toString(),
                    precompiler.add(BundleManifest.RangePayload.without(
                            anchors.getFirst().portable.problem(), portable.problemAt(size))));
        }
        ranges.add(new BundleManifest.RangePayload(
                range.subject().kernel(), range.range().toString(), places, problems, checks));
    }

    /** Adds the probes of the peak rates that the plans' report needs, and that the device has not had measured. */
    public void addRoofline(List<Plan> plans) {
        // The size of a GPU's cache, which its probe needs, is not known before the first import.
        DeviceKind kind = new DeviceKind(
                destination.known().map(Destination.Known::device).orElse(origin.compiledFor()), origin.threads());
        for (Ceiling ceiling : ReportMetadata.missingCeilings(database, origin.on(kind.device()), plans)) {
            Probe probe = Probe.of(ceiling, kind);
            Probe compiled = new Probe(
                    ceiling, precompiler.add(probe.problem()), precompiler.add(probe.candidate()), probe.work());
            probes.add(new BundleManifest.ProbeJob(
                    ceiling.name(),
                    probe.work(),
                    compiled.job(settings.profile().timeout())));
        }
    }

    /** Whether a node would have nothing to do. */
    public boolean isEmpty() {
        return payloads.isEmpty();
    }

    /** Completes the directory that a {@link BundleSession} takes. */
    Path stage() throws IOException {

        BundleManifest manifest = new BundleManifest(
                UUID.randomUUID().toString(),
                origin,
                destination.platform(),
                destination.known().map(Destination.Known::device),
                settings.options(target()),
                payloads,
                ranges,
                probes,
                precompiler.finish());
        Files.write(scratch.resolve(BundleManifest.FILE_NAME), Json.MAPPER.writeValueAsBytes(manifest));
        Checksums.write(scratch, precompiler.files());
        return scratch;
    }

    /** Adds all that a {@link BundleSession} reads, each under a prefix such as a folder's name and a slash. */
    public void addTo(Archive archive, String prefix) throws IOException {
        archive.add(prefix + BundleManifest.FILE_NAME, stage().resolve(BundleManifest.FILE_NAME));
        archive.add(prefix + Checksums.FILE_NAME, scratch.resolve(Checksums.FILE_NAME));
        for (String name : precompiler.files()) {
            archive.add(prefix + name, scratch.resolve(name));
        }
    }

    /** Returns the name of the folder that the archive unpacks to. */
    public String write(Path file, BundleRuntime runtime) throws IOException {
        try (Archive archive = new Archive(file)) {
            addTo(archive, "");
            runtime.addTo(archive, scratch);
            archive.commit();
        }
        return Archive.folder(file);
    }
}
