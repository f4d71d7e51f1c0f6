package dev.hone.tuner.fleet;

import static java.util.Objects.requireNonNull;

import dev.hone.model.HoneException;
import dev.hone.model.Host;
import dev.hone.model.Report;
import dev.hone.node.Notice;
import dev.hone.node.Order;
import dev.hone.node.cluster.Journal;
import dev.hone.tuner.campaign.Brief;
import dev.hone.tuner.campaign.Campaign;
import dev.hone.tuner.campaign.Summary;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.export.Withdrawal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The state of a whole run, which changes only with what its workers say. Times are nanoseconds since it began.
 *
 * @param <W> how a worker is addressed
 */
final class Fleet<W> {
    private final class Member {
        final String name;

        /** Null until its offer is taken, and once it has left. */
        @Nullable
        Crew<W> crew;

        boolean answered;
        boolean leaving;

        Member(String name) {
            this.name = name;
        }
    }

    private final Brief brief;
    private final Terms terms;
    private final BiConsumer<W, Order> post;
    private final Observer observer;
    private final Roster<W> roster;
    private final Vigil vigil;
    private final Map<W, Member> members = new HashMap<>();
    private final Set<String> refusals = new HashSet<>();
    private boolean started;

    /** How long an open run waited for its first workers, which does not count against its budget. */
    private long delay;

    Fleet(Brief brief, Terms terms, BiConsumer<W, Order> post, Observer observer) {
        this.brief = brief;
        this.terms = terms;
        this.post = post;
        this.observer = observer;
        roster = new Roster<>(brief, terms, observer::note);
        vigil = new Vigil(terms.patience(), this::note);
    }

    void arrived(W worker, String name) {
        members.put(worker, new Member(Journal.line(name)));
        post.accept(worker, new Order.Invite(terms.target()));
    }

    void said(W worker, Notice notice, long now) {
        Member member = members.get(worker);
        if (member == null) {
            return;
        }
        Crew<W> crew = member.crew;
        switch (notice) {
            case Notice.Offer(Host host) -> consider(worker, member, host);
            case Notice.Unable(String reason) -> refuse(worker, member, reason);
            case Notice.Leaving _ -> member.leaving = true;
            case Notice.Working(long lease) -> {
                if (crew != null) {
                    crew.working(worker, lease, now - delay, post);
                }
                return;
            }
            case Notice.Reported(long lease, Report report) -> {
                if (crew != null && !crew.reported(worker, lease, report, post)) {
                    refuse(worker, member, "it sent a report that does not answer its job");
                }
            }
            case Notice.Done(long lease) -> {
                if (crew != null) {
                    crew.done(worker, lease, now - delay);
                }
            }
        }
        if (member.leaving && (member.crew == null || !member.crew.isBusy(worker))) {
            retire(worker, member);
            members.remove(worker);
            post.accept(worker, new Order.Dismiss());
            note("worker " + member.name + " left");
        }
        dispatch(now);
    }

    private void consider(W worker, Member member, Host host) {
        if (member.answered) {
            return;
        }
        member.answered = true;
        try {
            Crew<W> crew = roster.admit(host);
            member.crew = crew;
            crew.add(worker);
            post.accept(worker, new Order.Accept(crew.device()));
            note("worker %s joined with %s".formatted(member.name, crew.device()));
        } catch (Roster.Unsuitable refusal) {
            refuse(worker, member, requireNonNull(refusal.getMessage()));
        }
    }

    private void refuse(W worker, Member member, String reason) {
        retire(worker, member);
        member.answered = true;
        if (!member.leaving) {
            post.accept(worker, new Order.Refuse(reason));
            turnedAway(member.name, reason);
        }
    }

    private void retire(W worker, Member member) {
        if (member.crew != null) {
            member.crew.remove(worker);
            member.crew = null;
        }
    }

    void turnedAway(String name, String reason) {
        String event = "worker %s is refused: %s".formatted(name, reason);
        if (refusals.add(event)) {
            note(event);
        }
    }

    void gone(W worker, long now) {
        Member member = members.remove(worker);
        if (member != null && member.crew != null) {
            note("worker %s is lost%s"
                    .formatted(member.name, member.crew.isBusy(worker) ? ", and its work goes to another" : ""));
            member.crew.lose(worker, member.name);
            dispatch(now);
            save();
        }
    }

    /** Writes the trials that have come in. */
    void save() {
        brief.database().flush();
    }

    private void note(String event) {
        if (terms.open()) {
            observer.note(Journal.line(event));
        }
    }

    private void dispatch(long now) {
        if (!started && size() >= terms.leastWorkers()) {
            started = true;
            delay = terms.open() ? now : 0;
        }
        if (started) {
            roster.crews().forEach(crew -> crew.dispatch(now - delay, post));
        }
    }

    private int size() {
        return roster.crews().stream().mapToInt(Crew::size).sum();
    }

    /** Notes what the run is waiting for, and shows its progress. */
    void tick(long now) {
        List<String> wants = wants();
        vigil.keep(wants, now);
        observer.show(new Observer.Progress(
                roster.crews().stream()
                        .mapToDouble(crew -> crew.campaign().progress(started ? now - delay : 0))
                        .average()
                        .orElse(0),
                unfinished().stream()
                        .filter(crew -> started && crew.size() > 0)
                        .map(crew -> crew.campaign().activity())
                        .findFirst()
                        .orElse(wants.isEmpty() ? "done" : "waiting for " + wants.getFirst()),
                roster.crews().stream().mapToInt(Crew::busy).sum(),
                size()));
    }

    private List<String> wants() {
        if (!started) {
            return List.of(
                    terms.leastWorkers() == 1
                            ? "a worker for --target " + terms.target()
                            : terms.leastWorkers() + " workers");
        }
        return unfinished().stream()
                .filter(crew -> crew.size() == 0)
                .map(crew -> "a worker with " + crew.device())
                .toList();
    }

    private List<Crew<W>> unfinished() {
        return roster.crews().stream().filter(crew -> !crew.campaign().isDone()).toList();
    }

    /** Every campaign is done, or has waited in vain for a worker. */
    boolean isOver() {
        return unfinished().stream().noneMatch(crew -> started && crew.size() > 0)
                && wants().stream().allMatch(vigil::isOverdue);
    }

    /** Dismisses the workers, and returns those that were there. */
    Set<W> disband() {
        members.keySet().forEach(worker -> post.accept(worker, new Order.Dismiss()));
        return new HashSet<>(members.keySet());
    }

    /** Of a run that is over. Throws if it never began. */
    Summary conclude() {
        if (!started) {
            throw vigil.failure(wants().getFirst() + (size() == 0 ? "" : ", of which " + size() + " came"));
        }
        List<Campaign> campaigns = roster.crews().stream().map(Crew::campaign).toList();
        Set<String> published = campaigns.stream()
                .filter(Campaign::isDone)
                .map(campaign -> campaign.target().device().name())
                .collect(Collectors.toSet());
        List<String> withdrawn = new Withdrawal(brief.database(), brief.directory())
                .ofStale(new CurrentWinners(brief.project(), List.of(), brief.database()), published);
        List<HoneException> failures = wants().stream().map(vigil::failure).toList();
        return campaigns.stream()
                .map(Campaign::summary)
                .reduce(Summary.EMPTY, Summary::plus)
                .plus(new Summary(List.of(), List.of(), failures, withdrawn));
    }
}
