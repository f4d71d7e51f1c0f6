package dev.hone.node;

import dev.hone.model.HoneException;
import dev.hone.runner.Reply;
import dev.hone.runner.driver.Card;
import dev.hone.runner.driver.Context;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Chooses a worker's card: the first that is idle, or else the one with the most free memory among those that another
 * process is using. Only a context tells how much is free, so each card is claimed and opened in turn.
 */
final class GpuChoice {
    /** An idle card still has the runner's own context on it, and perhaps a display. They get this, and a tenth of the card. */
    private static final long IDLE_BYTES = 1L << 30;

    /** The supervisor's runner has the card open. */
    record Chosen(GpuClaim claim, Context.Memory memory) {
        Optional<String> warning() {
            return isIdle(memory)
                    ? Optional.empty()
                    : Optional.of(String.format(
                            Locale.ROOT,
                            "no idle GPU is left, and other processes hold about %.1f of the %.1f GiB of card %d, so timings may include their work",
                            (double) used(memory) / (1 << 30),
                            (double) memory.totalBytes() / (1 << 30),
                            claim.card().ordinal()));
        }
    }

    private record Busy(Card card, long freeBytes) {}

    private final Supervisor supervisor;
    private final List<Busy> busy = new ArrayList<>();
    private final List<String> obstacles = new ArrayList<>();

    GpuChoice(Supervisor supervisor) {
        this.supervisor = supervisor;
    }

    Chosen among(List<Card> cards) {
        return first(cards, GpuChoice::isIdle)
                .or(() -> first(
                        busy.stream()
                                .sorted(Comparator.comparingLong(Busy::freeBytes)
                                        .reversed())
                                .map(Busy::card)
                                .toList(),
                        _ -> true))
                .orElseThrow(() -> HoneException.environment("no %s on this host can be used:\n%s"
                        .formatted(cards.getFirst().name(), String.join("\n", obstacles))));
    }

    private Optional<Chosen> first(List<Card> cards, Predicate<Context.Memory> acceptable) {
        return cards.stream().flatMap(card -> open(card, acceptable).stream()).findFirst();
    }

    /** A card that is passed over keeps neither the context nor the claim. */
    private Optional<Chosen> open(Card card, Predicate<Context.Memory> acceptable) {
        Optional<GpuClaim> claim = GpuClaim.of(card);
        if (claim.isEmpty()) {
            obstacles.add("card %d is in use by another Hone worker".formatted(card.ordinal()));
            return Optional.empty();
        }
        Optional<Chosen> chosen = Optional.empty();
        try {
            switch (supervisor.open(card)) {
                case Reply.Opened(Context.Memory memory)
                when acceptable.test(memory) -> chosen = Optional.of(new Chosen(claim.get(), memory));
                case Reply.Opened(Context.Memory memory) -> busy.add(new Busy(card, memory.freeBytes()));
                case Reply other ->
                    obstacles.add(
                            "card %d cannot be opened: %s".formatted(card.ordinal(), ((Reply.Broken) other).reason()));
            }
            return chosen;
        } finally {
            if (chosen.isEmpty()) {
                supervisor.endRunner();
                claim.get().close();
            }
        }
    }

    private static boolean isIdle(Context.Memory memory) {
        return used(memory) <= IDLE_BYTES + memory.totalBytes() / 10;
    }

    private static long used(Context.Memory memory) {
        return memory.totalBytes() - memory.freeBytes();
    }
}
