package dev.hone.tuner.tuning;

import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.LibraryName;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredTrial;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.export.CurrentWinner;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.export.ExportFolder;
import dev.hone.tuner.export.LibraryDraft;
import dev.hone.tuner.export.LibraryFiles;
import dev.hone.tuner.export.StaleExportCleaner;
import dev.hone.tuner.plan.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Has the current winners linked and checked, and only then replaces the export. */
final class ExportTask implements Task {
    /**
     * @param folder where the export is written, beside being stored
     * @param checks whether whoever does the job also runs the library
     */
    record Options(LibraryName name, Optional<ExportFolder> folder, boolean checks, Duration timeout) {}

    private enum Phase {
        READY,
        LINKING,
        DONE
    }

    private final String device;
    private final CurrentWinners current;
    private final Target target;
    private final ResultsDatabase database;
    private final Supplier<Long> run;
    private final Consumer<List<Winner>> conclusion;
    private final Options options;
    private final List<Path> libraries = new ArrayList<>();
    private final List<CurrentWinner> currentWinners;
    private final List<HoneException> errors = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private final Losses losses = new Losses(0);
    private final Set<Subject> hadWinners;
    private Set<String> seen;
    private Phase phase = Phase.READY;

    /**
     * @param run asked for only to record a winner that fails
     * @param conclusion gets the winners that are left in the end
     */
    ExportTask(
            CurrentWinners current,
            Target target,
            ResultsDatabase database,
            Supplier<Long> run,
            Consumer<List<Winner>> conclusion,
            Options options) {
        device = target.device().name();
        this.current = current;
        this.target = target;
        this.database = database;
        seen = storedWinners();
        hadWinners = database.winners(device).stream().map(Winner::subject).collect(Collectors.toSet());
        currentWinners = new ArrayList<>(current.on(target, warnings::add));
        this.run = run;
        this.conclusion = conclusion;
        this.options = options;
    }

    @Override
    public Optional<Job> next(long now, int workers) {
        if (phase != Phase.READY) {
            return Optional.empty();
        }
        if (currentWinners.isEmpty()) {
            finishEmpty();
            return Optional.empty();
        }
        LibraryDraft draft = new LibraryDraft(currentWinners, options.name());
        Optional<Report.Linked> same = stored().filter(export -> export.key().equals(draft.key()))
                .filter(LibraryFiles::isChecked)
                .map(LibraryFiles::linked);
        if (same.isPresent()) {
            publish(draft.export(same.get(), true));
            return Optional.empty();
        }
        phase = Phase.LINKING;
        return Optional.of(new Job.Link(draft.library(), options.timeout()));
    }

    @Override
    public void accept(Report report) {
        phase = Phase.READY;
        switch (report) {
            case Report.Linked linked -> {
                if (seen.containsAll(storedWinners())) {
                    publish(new LibraryDraft(currentWinners, options.name()).export(linked, options.checks()));
                } else {
                    catchUp();
                }
            }
            case Report.Unlinked(Map<String, Failure> failures) -> {
                for (CurrentWinner current : List.copyOf(currentWinners)) {
                    Failure failure = failures.get(current.candidate().key());
                    if (failure != null && currentWinners.contains(current)) {
                        reject(current, failure);
                    }
                }
            }
            case Report.Trial _, Report.BaselineFailed _, Report.Finals _, Report.StagesTimed _, Report.Unjudgeable _ ->
                throw new IllegalArgumentException("a library was asked for");
        }
    }

    @Override
    public Optional<Job> rest(Job job) {
        return Optional.of(job);
    }

    @Override
    public void takeBack(Job job) {
        phase = Phase.READY;
    }

    @Override
    public boolean isSuspect(Job job) {
        return losses.any();
    }

    @Override
    public void lose(Job job, List<String> workers) {
        phase = Phase.READY;
        if (losses.add(workers.size())) {
            currentWinners.clear();
            errors.add(HoneException.environment(
                    "one worker after another was lost while it linked and checked the library for " + device));
            finishEmpty();
        }
    }

    private Set<String> storedWinners() {
        return database.winners(device).stream().map(Winner::key).collect(Collectors.toSet());
    }

    /** Another process has stored a winner meanwhile, and may have exported it. The next library must hold it too. */
    private void catchUp() {
        seen = storedWinners();
        currentWinners.clear();
        currentWinners.addAll(current.on(target, _ -> {}));
    }

    private void reject(CurrentWinner current, Failure failure) {
        Winner winner = current.winner();
        currentWinners.removeIf(part -> part.winner().equals(winner));
        StoredTrial trial =
                new StoredTrial(current.candidate().key(), current.configuration(), new Outcome.Rejected(failure));
        database.saveTrial(
                run.get(), current.plan().subject(), current.plan().problem().key(), trial);
        errors.add(HoneException.input(
                "the winner for %s %s inside the library, and is left out: %s\nTune again to choose another."
                        .formatted(winner.subject(), failure.kind().phrase(), failure.message())));
    }

    private void publish(Export export) {
        options.folder().ifPresent(ExportFolder::adopt);
        database.saveExport(export);
        conclude();
        inFolder(folder -> {
            write(folder);
            libraries.add(folder.library(export));
            warnings.addAll(folder.cautions(export));
        });
    }

    /** A library that failed its check replaces nothing. Otherwise no winner is current, and none may stay exported. */
    private void finishEmpty() {
        conclude();
        Optional<Export> last = stored();
        boolean failed = !errors.isEmpty();
        inFolder(folder -> {
            if (last.isPresent() && !failed) {
                warnings.addAll(new StaleExportCleaner(database, folder.directory())
                        .of(last.get(), "none of its winners is current"));
                return;
            }
            Path own = folder.directory().resolve(device);
            if (Files.exists(own.resolve(options.name().shared()))) {
                warnings.add(own + " still holds the library of an earlier run, which may be of another source");
            }
            if (last.isPresent()) {
                write(folder);
            }
        });
    }

    private void conclude() {
        conclusion.accept(
                currentWinners.stream().map(CurrentWinner::winner).distinct().toList());
        phase = Phase.DONE;
    }

    /** A stored winner that is left out has a warning or an error of its own, and a pruned one was meant to go. */
    private void write(ExportFolder folder) {
        warnings.addAll(folder.write(UnaryOperator.identity(), Optional.empty())
                .warnings(subject ->
                        hadWinners.contains(subject) || folder.prunes().test(subject)));
    }

    /** A folder that is refused does not end the run: other devices go on, and the results are shown. */
    private void inFolder(Consumer<ExportFolder> work) {
        try {
            options.folder().ifPresent(work);
        } catch (HoneException refusal) {
            errors.add(refusal);
        }
    }

    private Optional<Export> stored() {
        return database.exports().stream()
                .filter(export -> export.device().name().equals(device))
                .findAny();
    }

    @Override
    public boolean isDone() {
        return phase == Phase.DONE;
    }

    Summary summary() {
        return new Summary(List.of(), libraries, errors, warnings);
    }
}
