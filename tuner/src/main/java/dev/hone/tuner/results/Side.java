package dev.hone.tuner.results;

import dev.hone.model.HoneException;
import dev.hone.results.Listings;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.RunResult;
import dev.hone.results.RunResults;
import dev.hone.results.SizeTime;
import dev.hone.results.Subject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One run, or a database as it stands, to be listed or to be one side of a comparison.
 *
 * @param run empty for a database as it stands
 */
public record Side(ResultsDatabase database, Optional<Listings.Run> run) {
    public static Side whole(ResultsDatabase database) {
        return new Side(database, Optional.empty());
    }

    public static Side ofRun(ResultsDatabase database, long id) {
        return new Listings(database)
                .runs().stream()
                        .filter(run -> run.id() == id)
                        .findAny()
                        .map(run -> new Side(database, Optional.of(run)))
                        .orElseThrow(() -> HoneException.usage(
                                "%s has no run %d; `hone results` lists its runs".formatted(database.file(), id)));
    }

    /** The last run that has something for a filter, after the one before it on the same device. */
    public static List<Side> lastTwo(ResultsDatabase database, SubjectFilter filter) {
        List<Listings.Run> runs = new Listings(database)
                .runs().reversed().stream()
                        .filter(run -> !devices(run, filter).isEmpty())
                        .toList();
        List<Side> sides = runs.stream()
                .filter(run -> devices(run, filter).equals(devices(runs.getFirst(), filter)))
                .limit(2)
                .map(run -> new Side(database, Optional.of(run)))
                .toList();
        if (sides.size() < 2) {
            throw HoneException.usage(
                    database.file()
                            + " does not have two runs on one device; name what to compare, as in `hone compare old.db new.db`");
        }
        return sides.reversed();
    }

    private static Set<String> devices(Listings.Run run, SubjectFilter filter) {
        return run.work().stream()
                .map(Listings.Work::subject)
                .filter(filter)
                .map(subject -> subject.device())
                .collect(Collectors.toSet());
    }

    RunResults store() {
        return new RunResults(database);
    }

    /** Of a range's winner, by each size at which it was timed. */
    Map<String, SizeTime> times(RunResult.Best winner) {
        Map<String, SizeTime> times = new LinkedHashMap<>();
        new RangeTable(database)
                .split(winner.key(), winner.timedIn())
                .ifPresent(split -> split.parts().forEach(part -> times.putAll(part.times())));
        return times;
    }

    public List<RunResult> results(SubjectFilter filter) {
        return run.map(own -> store().of(own.id())).orElseGet(store()::latest).stream()
                .filter(result -> filter.test(result.subject()))
                .toList();
    }

    /** With the winners of other devices that a later run of the same database found out of date. */
    List<RunResult> resultsBefore(Side later, SubjectFilter filter) {
        List<RunResult> own = results(filter);
        if (run.isEmpty() || later.run.isEmpty() || !database.equals(later.database)) {
            return own;
        }
        Set<Subject> present = own.stream().map(RunResult::subject).collect(Collectors.toSet());
        Stream<RunResult> outdated = store().outdatedBy(later.run.get().id()).stream()
                .filter(result -> filter.test(result.subject()) && !present.contains(result.subject()));
        return Stream.concat(own.stream(), outdated).toList();
    }

    /** With only the work that the filter picks. */
    public List<Listings.Run> runs(SubjectFilter filter) {
        return run.map(List::of).orElseGet(new Listings(database)::runs).stream()
                .map(own -> {
                    List<Listings.Work> picked = own.work().stream()
                            .filter(work -> filter.test(work.subject()))
                            .toList();
                    return new Listings.Run(own.id(), own.started(), own.ended(), own.settings(), picked);
                })
                .filter(own -> filter.picksAll() || !own.work().isEmpty())
                .toList();
    }

    public List<Listings.Trial> trials(SubjectFilter subjects, TrialFilter filter) {
        return filter.leaders(new Listings(database)
                .trials(trial -> run.stream().allMatch(own -> own.id() == trial.run())
                        && subjects.test(trial.subject())
                        && filter.picks(trial)));
    }

    /** Why its results may be fewer, or older, than a reader expects. */
    Optional<String> caveat() {
        return run.or(() -> new Listings(database).runs().reversed().stream().findFirst())
                .filter(last -> last.ended().isEmpty())
                .map(last -> "run %d of %s was stopped or is under way, so its results may be incomplete"
                        .formatted(last.id(), database.file()));
    }

    /** As the command line names it. */
    @Override
    public String toString() {
        return database.file() + run.map(own -> "@" + own.id()).orElse("");
    }
}
