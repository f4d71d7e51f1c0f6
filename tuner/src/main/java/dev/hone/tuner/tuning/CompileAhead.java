package dev.hone.tuner.tuning;

import dev.hone.model.Code;
import dev.hone.model.Job;
import dev.hone.model.Report;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Has the code of several tasks' next jobs compiled in one run of the tools, whose start costs more than a small
 * problem does. Nothing waits for it: a job compiles whatever it finds missing.
 */
final class CompileAhead implements Task {
    /** For fewer tasks, a job of its own saves too little. */
    static final int MIN_TASKS = 4;

    static final int MAX_TASKS = 32;

    /** About what compiles in some seconds, and a small part of what a worker keeps. */
    private static final long MAX_CHARACTERS = 2L << 20;

    private final List<Code> kernels = new ArrayList<>();
    private final Duration timeout;
    private long characters;

    CompileAhead(Duration timeout) {
        this.timeout = timeout;
    }

    /** Looks at a task's next job, and hands it back. False if there is none. */
    boolean add(Task task, long now) {
        Optional<Job> next = task.next(now, 1);
        next.ifPresent(job -> {
            task.takeBack(job);
            List<Code> needed = switch (job) {
                case Job.Measure measure -> measure.problem().kernelsWith(measure.all());
                case Job.Compare compare -> compare.problem().kernelsWith(compare.finalists());
                case Job.TimeStages profile -> profile.problem().kernelsWith(List.of(profile.candidate()));
                case Job.Compile _, Job.Link _ -> List.of();
            };
            kernels.addAll(needed);
            characters += needed.stream().mapToLong(Code::size).sum();
        });
        return next.isPresent();
    }

    boolean isFull() {
        return characters >= MAX_CHARACTERS;
    }

    @Override
    public Optional<Job> next(long now, int workers) {
        Optional<Job> job = isDone() ? Optional.empty() : Optional.of(new Job.Compile(List.copyOf(kernels), timeout));
        kernels.clear();
        return job;
    }

    @Override
    public void accept(Report report) {
        throw new IllegalArgumentException("no report was asked for");
    }

    @Override
    public Optional<Job> rest(Job job) {
        return Optional.empty();
    }

    @Override
    public void takeBack(Job job) {}

    @Override
    public void lose(Job job, List<String> workers) {}

    @Override
    public boolean isSuspect(Job job) {
        return false;
    }

    @Override
    public boolean isDone() {
        return kernels.isEmpty();
    }
}
