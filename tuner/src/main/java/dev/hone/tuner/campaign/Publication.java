package dev.hone.tuner.campaign;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.StoredTrial;
import dev.hone.results.Winner;
import dev.hone.tuner.export.Entrant;
import dev.hone.tuner.export.ExportFolder;
import dev.hone.tuner.export.LibraryDraft;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Has the current winners linked and checked, and only then replaces the export. */
final class Publication implements Task {
    private final ResultsDatabase database;
    private final long run;
    private final Path directory;
    private final Duration timeout;
    private final List<Entrant> entrants;
    private final List<HoneException> errors = new ArrayList<>();
    private boolean linking;
    private boolean done;

    Publication(List<Entrant> entrants, ResultsDatabase database, long run, Path directory, Duration timeout) {
        this.entrants = new ArrayList<>(entrants);
        this.database = database;
        this.run = run;
        this.directory = directory;
        this.timeout = timeout;
    }

    @Override
    public Optional<Job> next(long now) {
        done |= entrants.isEmpty();
        if (done || linking) {
            return Optional.empty();
        }
        LibraryDraft draft = new LibraryDraft(entrants);
        Optional<Export> same = database.exports().stream()
                .filter(export -> export.key().equals(draft.key()))
                .findAny();
        if (same.isPresent()) {
            publish(draft.export(requireNonNull(same.get().files().get(Library.FILE_NAME))));
            return Optional.empty();
        }
        linking = true;
        return Optional.of(new Job.Link(draft.library(), timeout));
    }

    @Override
    public void accept(Report report) {
        linking = false;
        switch (report) {
            case Report.Linked linked -> publish(new LibraryDraft(entrants).export(linked.library()));
            case Report.Unlinked(Map<String, Failure> failures) -> {
                for (Entrant entrant : List.copyOf(entrants)) {
                    Failure failure = failures.get(entrant.winner().key());
                    if (failure != null) {
                        disqualify(entrant, failure);
                    }
                }
            }
            case Report.Trial _, Report.Finals _, Report.Unjudgeable _ ->
                throw new IllegalArgumentException("a library was asked for");
        }
    }

    private void disqualify(Entrant entrant, Failure failure) {
        Winner winner = entrant.winner();
        entrants.remove(entrant);
        StoredTrial trial = new StoredTrial(winner.key(), winner.configuration(), new Outcome.Rejected(failure));
        database.saveTrial(run, winner.subject(), entrant.plan().problem().key(), trial);
        errors.add(HoneException.input(
                "the winner for %s %s inside the library, and is left out: %s\nTune again to choose another."
                        .formatted(winner.subject(), failure.kind().phrase(), failure.message())));
    }

    private void publish(Export export) {
        database.saveExport(export);
        ExportFolder.write(directory, database.exports());
        done = true;
    }

    @Override
    public boolean isDone() {
        return done;
    }

    boolean isEmpty() {
        return entrants.isEmpty();
    }

    List<HoneException> errors() {
        return errors;
    }
}
