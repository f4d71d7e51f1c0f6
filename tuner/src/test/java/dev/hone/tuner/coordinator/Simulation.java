package dev.hone.tuner.coordinator;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Cache;
import dev.hone.model.Candidate;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.LibraryName;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.StageTimes;
import dev.hone.node.WorkerMessage;
import dev.hone.node.WorkerRequest;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Strategy;
import dev.hone.tuner.tuning.RunConfig;
import dev.hone.tuner.tuning.Settings;
import dev.hone.tuner.tuning.Summary;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/** A real cluster, device run and database, on a simulated clock and with simulated workers that run no code. */
final class Simulation implements AutoCloseable {
    static final long SECOND = 1_000_000_000L;
    static final Device DEVICE =
            new CpuDevice("cpu-one", "One", "native", List.of("sse2"), 256, 16, 32 << 10, 512 << 10);
    static final Host HOST = new Host(DEVICE, "LLVM 22", 1L << 34, 2);

    private record Event(long time, long order, Runnable action) {}

    final List<String> notes = new ArrayList<>();
    final ResultsDatabase database;
    final ClusterState<Agent> cluster;
    long now;

    /** The job that {@link #nanos} is asked about. */
    Job performing;

    ToDoubleFunction<Candidate> nanos =
            candidate -> 1000 + Math.floorMod(candidate.key().hashCode(), 1000);

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::time).thenComparingLong(Event::order));
    private final Random random = new Random(1);
    private long scheduled;

    Simulation(Path directory, Profile profile, AdmissionPolicy policy, boolean retries) {
        Project project = Project.load(directory);
        database = ResultsDatabase.open(directory.resolve("results.db"));
        RunConfig config = new RunConfig(
                project,
                target -> Plan.all(project.select(List.of(), List.of()), target, error -> {
                    throw error;
                }),
                new Settings(profile, Strategy.AUTO, 0, false, Cache.WARM),
                database,
                directory.resolve("out"),
                false,
                retries,
                LibraryName.DEFAULT,
                false);
        cluster = new ClusterState<>(
                config, policy, (agent, request) -> after(0, () -> agent.obey(request)), new Observer() {
                    @Override
                    public void show(Progress progress) {}

                    @Override
                    public void note(String event) {
                        notes.add(event);
                    }
                });
        tick();
    }

    static Host with(Device device) {
        return new Host(device, HOST.toolchain(), HOST.memoryBytes(), HOST.cores());
    }

    static Profile trials(int trials) {
        return profile(OptionalInt.of(trials), Optional.empty());
    }

    static Profile profile(OptionalInt trials, Optional<Duration> budget) {
        Duration time = Duration.ofMillis(1);
        return new Profile(trials, budget, 3, time, time, Duration.ofMinutes(1));
    }

    static AdmissionPolicy policy(int minWorkers) {
        return new AdmissionPolicy("cpu", OptionalInt.empty(), true, minWorkers, Duration.ofSeconds(60));
    }

    private void tick() {
        cluster.tick(now);
        after(SECOND, this::tick);
    }

    void after(long delay, Runnable action) {
        events.add(new Event(now + delay, scheduled++, action));
    }

    Agent join(String name) {
        return join(name, HOST);
    }

    Agent join(String name, Host host) {
        Agent agent = new Agent(name, host);
        cluster.arrived(agent, name);
        return agent;
    }

    Summary finish() {
        while (!cluster.isOver()) {
            Event event = events.remove();
            now = event.time;
            assertThat(now).as("the run ends").isLessThan(100_000 * SECOND);
            event.action.run();
        }
        return cluster.conclude();
    }

    @Override
    public void close() {
        database.close();
    }

    final class Agent {
        /** How long a worker is silent before the coordinator gives it up. */
        static final long SILENCE = 6 * SECOND;

        final String name;
        final Host host;
        final List<Job> jobs = new ArrayList<>();
        final List<String> measured = new ArrayList<>();
        long pace = SECOND;
        long agony;
        ToLongFunction<Job> preparation = _ -> 0;
        double slowdown = 1;
        double noise;

        /** Whether it reports a baseline that runs far faster than its score. */
        boolean retimes;

        Predicate<Job> fatal = _ -> false;
        UnaryOperator<Report> distortion = report -> report;
        int repeats = 1;
        boolean heedsCancels = true;
        Runnable onDeath = () -> {};
        Optional<String> refusal = Optional.empty();
        boolean dead;
        boolean dismissed;
        private long lease;
        private boolean stopping;

        private Agent(String name, Host host) {
            this.name = name;
            this.host = host;
        }

        void kill() {
            dead = true;
            after(SILENCE, () -> cluster.gone(this, now));
            onDeath.run();
        }

        void drain() {
            say(new WorkerMessage.Leaving());
            stopping = true;
        }

        void say(WorkerMessage message) {
            for (int count = 0; count < repeats && !dead; count++) {
                cluster.said(this, message, now);
            }
        }

        private void obey(WorkerRequest request) {
            switch (request) {
                case WorkerRequest.Invite _ -> say(new WorkerMessage.Offer(host));
                case WorkerRequest.Refuse(String reason) -> refusal = Optional.of(reason);
                case WorkerRequest.Lease(long id, Job job) -> {
                    lease = id;
                    stopping = false;
                    jobs.add(job);
                    pulse(id);
                    step(id, job, 0);
                }
                case WorkerRequest.Cancel(long id) -> stopping |= heedsCancels && id == lease;
                case WorkerRequest.Dismiss _ -> dismissed = true;
                case WorkerRequest.Accept _, WorkerRequest.Drain _ -> {}
            }
        }

        private void pulse(long id) {
            if (lease == id && !dead) {
                say(new WorkerMessage.Working(id));
                after(SECOND, () -> pulse(id));
            }
        }

        private void step(long id, Job job, int index) {
            if (job instanceof Job.Compile) {
                after(preparation.applyAsLong(job), () -> {
                    lease = 0;
                    say(new WorkerMessage.Done(id));
                });
                return;
            }
            Job part = job instanceof Job.Measure all
                    ? new Job.Measure(
                            all.problem(),
                            List.of(all.candidates().get(index)),
                            all.baseline(),
                            all.time(),
                            all.timeout())
                    : job;
            if (!dead && fatal.test(part)) {
                after(agony, this::kill);
                return;
            }
            after(pace + preparation.applyAsLong(job), () -> {
                if (dead) {
                    return;
                }
                Report report = distortion.apply(
                        perform(retimes && part instanceof Job.Measure measure ? retime(id, measure) : part));
                say(new WorkerMessage.Reported(id, report));
                if (job instanceof Job.Measure all
                        && report instanceof Report.Trial
                        && index + 1 < all.candidates().size()
                        && !stopping) {
                    step(id, job, index + 1);
                } else {
                    lease = 0;
                    say(new WorkerMessage.Done(id));
                }
            });
        }

        private Report perform(Job job) {
            performing = job;
            return switch (job) {
                case Job.Measure measure -> {
                    measured.add(measure.candidates().getFirst().key());
                    yield time(measure.candidates().getFirst(), measure.baseline());
                }
                case Job.Compare compare ->
                    new Report.Finals(
                            compare.finalists().stream()
                                    .map(finalist -> time(
                                            finalist, anchor(compare.finalists().getFirst())))
                                    .toList(),
                            compare.finalists().stream().collect(toMap(Candidate::key, this::rounds)),
                            List.of());
                case Job.Compile _ -> throw new IllegalArgumentException("it has no report");
                case Job.TimeStages profile -> {
                    List<Double> ones = Collections.nCopies(profile.timers(), 1.0);
                    yield new Report.StagesTimed(new StageTimes(profile.timers(), ones, ones));
                }
                case Job.Link _ -> new Report.Linked(name.getBytes(StandardCharsets.UTF_8), new byte[0], List.of());
            };
        }

        /** As a real worker does, it reports a stale baseline's new time, and scores the candidate by that. */
        private Job retime(long id, Job.Measure job) {
            Optional<Job.TimingBaseline> baseline = job.baseline().map(given -> {
                double own = slowdown * nanos.applyAsDouble(given.candidate());
                if (given.score() <= 2 * own) {
                    return given;
                }
                Outcome again = new Outcome.Measured(
                        own, own, own, "", job.candidates().getFirst().key(), name);
                say(new WorkerMessage.Reported(
                        id, new Report.Trial(given.candidate().key(), again)));
                return new Job.TimingBaseline(given.candidate(), own);
            });
            return new Job.Measure(job.problem(), job.candidates(), baseline, job.time(), job.timeout());
        }

        private Optional<Job.TimingBaseline> anchor(Candidate finalist) {
            return Optional.of(new Job.TimingBaseline(finalist, slowdown * nanos.applyAsDouble(finalist)));
        }

        private List<Double> rounds(Candidate finalist) {
            return random.doubles(27)
                    .mapToObj(draw -> slowdown * nanos.applyAsDouble(finalist) * (1 + noise * draw))
                    .toList();
        }

        private Report.Trial time(Candidate candidate, Optional<Job.TimingBaseline> best) {
            double own = slowdown * nanos.applyAsDouble(candidate);
            double score = best.map(
                            baseline -> own / (slowdown * nanos.applyAsDouble(baseline.candidate())) * baseline.score())
                    .orElse(own);
            String baseline =
                    best.map(Job.TimingBaseline::candidate).orElse(candidate).key();
            return new Report.Trial(candidate.key(), new Outcome.Measured(score, own, own, "", baseline, name));
        }
    }
}
