package dev.hone.node;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.runner.Reply;
import dev.hone.runner.driver.Card;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Describes GPUs as devices. A driver is only ever loaded in a runner. */
public final class Gpus {

    private static final int MAX_NAME_LENGTH = 40;

    private Gpus() {}

    /** What a target asks for. With no architecture, it is the newest that the card runs. */
    record Selector(Gpu.Vendor vendor, Optional<Gpu> gpu) {
        /** Empty for a target that names no GPU. */
        static Optional<Selector> of(String target) {
            return Stream.of(Gpu.Vendor.values())
                    .filter(vendor -> target.equals(vendor.toString()) || target.startsWith(vendor + ":"))
                    .findFirst()
                    .map(vendor -> new Selector(
                            vendor, target.contains(":") ? Optional.of(named(vendor, target)) : Optional.empty()));
        }

        private static Gpu named(Gpu.Vendor vendor, String target) {
            return architectures(vendor)
                    .filter(gpu -> gpu.target().equals(target))
                    .findFirst()
                    .orElseThrow(() -> HoneException.usage(
                            "'%s' is not a target; use %s, %s".formatted(target, vendor, targets(vendor))));
        }

        /** PTX also runs on every later architecture. */
        Optional<Gpu> on(Card card) {
            return architectures(vendor)
                    .filter(each -> gpu.orElse(each) == each)
                    .filter(each -> switch (vendor) {
                        case CUDA -> capability(each.toString()) <= capability(card.architecture());
                        case HIP -> each.toString().equals(card.architecture());
                    })
                    .reduce((_, later) -> later);
        }

        private static int capability(String architecture) {
            return Integer.parseInt(architecture.substring("sm_".length()));
        }
    }

    private static Stream<Gpu> architectures(Gpu.Vendor vendor) {
        return Stream.of(Gpu.values()).filter(gpu -> gpu.vendor() == vendor);
    }

    static String targets(Gpu.Vendor vendor) {
        return Gpu.targets(gpu -> gpu.vendor() == vendor);
    }

    /** The first GPU of this host that runs code for a target, and if possible one that no worker is using. */
    public static GpuDevice discover(KernelSource kernelSource, String target) {
        Selector selector = Selector.of(target).orElseThrow();
        List<Card> cards = suitable(selector, survey(kernelSource, selector.vendor()));
        Optional<GpuClaim> free =
                cards.stream().flatMap(each -> GpuClaim.of(each).stream()).findFirst();
        free.ifPresent(GpuClaim::close);
        Card card = free.map(GpuClaim::card).orElse(cards.getFirst());
        return describe(card, selector.on(card).orElseThrow());
    }

    public static Reply.Surveyed survey(KernelSource kernelSource, Gpu.Vendor vendor) {
        try (Workspace workspace = new Workspace();
                Supervisor supervisor = new Supervisor(kernelSource, workspace.root(), true)) {
            return supervisor.survey(vendor);
        }
    }

    /** Those that are of a device's kind, of which there is at least one. */
    static List<Card> cardsOf(GpuDevice device, Reply.Surveyed survey) {
        Gpu gpu = device.architecture();
        List<Card> cards = suitable(new Selector(gpu.vendor(), Optional.of(gpu)), survey).stream()
                .filter(card -> describe(card, gpu).named(device.name()).equals(device))
                .toList();
        if (cards.isEmpty()) {
            throw HoneException.environment(
                    "this host has no %s (%s)".formatted(device.description(), device.details()));
        }
        return cards;
    }

    private static List<Card> suitable(Selector selector, Reply.Surveyed survey) {
        String wanted = selector.gpu().map(Gpu::target).orElse(selector.vendor().toString());
        List<Card> cards = survey.cards().stream()
                .filter(card -> selector.on(card).isPresent())
                .toList();
        if (cards.isEmpty()) {
            String found = survey.cards().stream()
                    .map(card -> card.name() + " (" + card.architecture() + ")")
                    .distinct()
                    .collect(joining(" and "));
            throw HoneException.environment(
                    "this host has no GPU for --target %s: %s\nWithout one, `hone emit` and `hone bundle` compile for %s, and `hone autotune --listen HOST:PORT --no-local-worker` tunes on other hosts."
                            .formatted(
                                    wanted,
                                    found.isEmpty() ? survey.obstacle() : "it has only " + found,
                                    targets(selector.vendor())));
        }
        return cards;
    }

    /** The driver's version is part of it, since the driver turns PTX into machine code. */
    private static GpuDevice describe(Card card, Gpu gpu) {
        String description = card.name().isEmpty() ? card.architecture() : card.name();
        String words = CharMatcher.inRange('a', 'z')
                .or(CharMatcher.inRange('0', '9'))
                .negate()
                .trimAndCollapseFrom(description.toLowerCase(Locale.ROOT).replaceFirst("^(nvidia|amd) ", ""), '-');
        boolean newest = new Selector(gpu.vendor(), Optional.empty()).on(card).equals(Optional.of(gpu));
        return new GpuDevice(
                gpu.vendor() + "-" + words.substring(0, Math.min(words.length(), MAX_NAME_LENGTH))
                        + (newest ? "" : "-" + gpu),
                description,
                gpu,
                card.architecture() + ", " + card.multiprocessors() + " multiprocessors, driver "
                        + card.driverVersion(),
                card.limits().sharedBytes(),
                card.level2Bytes());
    }
}
