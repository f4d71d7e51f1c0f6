package dev.hone.tuner.export;

import com.fasterxml.jackson.databind.JsonNode;
import dev.hone.model.Device;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Compares a stored library with the database's winners, and those with today's sources. It changes nothing. */
public final class ExportAudit {
    private final Export export;

    /** Keys hold the device's name, which a merge of databases may have changed. */
    private final Device tunedOn;

    private final CurrentWinners current;
    private final Set<String> warnings = new LinkedHashSet<>();
    private final List<Subject> stale = new ArrayList<>();
    private boolean lacksWinners;
    private boolean linksWhole = true;

    public ExportAudit(ResultsDatabase database, Export export) {
        this.export = export;
        tunedOn = export.device().named(Manifest.tunedOn(export));
        current = CurrentWinners.asStored(database);
        Map<Subject, JsonNode> held = new HashMap<>();
        Manifest.entries(export).forEach(entry -> held.put(Manifest.subject(entry), entry));
        for (Winner winner : database.winners(export.device().name())) {
            JsonNode entry = held.remove(winner.subject());
            if (entry != null && entry.path("key").asText().equals(winner.key())) {
                judge(winner, entry);
            } else {
                miss(winner, entry != null);
            }
        }
        held.keySet().stream()
                .sorted(Comparator.comparing(Subject::toString))
                .forEach(subject -> doubt(subject, "the database no longer has it as a winner"));
    }

    private void judge(Winner winner, JsonNode entry) {
        if (current.ifCurrent(winner, Target.ofWinners(tunedOn, export.toolchain()))
                .isPresent()) {
            linksWhole &= tunedOn.equals(export.device());
            return;
        }
        String project = winner.origin().project();
        if (!Files.exists(Path.of(project))) {
            linksWhole = false;
            warnings.add("cannot tell whether the sources of the exported winners have changed, since %s is gone"
                    .formatted(project));
        } else if (current.source(winner)
                .map(Manifest::digest)
                .equals(Optional.of(entry.path("source_sha256").asText()))) {
            doubt(
                    winner.subject(),
                    "its entry in hone.toml, its reference, its inputs or Hone itself has changed since");
        } else {
            doubt(winner.subject(), "its source in %s has changed since".formatted(project));
        }
    }

    private void doubt(Subject subject, String reason) {
        linksWhole = false;
        stale.add(subject);
        warnings.add("%s on %s is exported as it was tuned, but %s; `hone autotune` brings the library up to date"
                .formatted(subject, subject.device(), reason));
    }

    private void miss(Winner winner, boolean replaces) {
        Target target = Target.ofWinners(export.device(), export.toolchain());
        boolean linkable = current.ifCurrent(winner, target).isPresent();
        lacksWinners |= linkable;
        if (replaces && !linkable) {
            doubt(
                    winner.subject(),
                    "the database has a later winner, whose source has changed or is gone, or which another release of Hone checked");
        } else {
            String remedy = linkable
                    ? "; `hone autotune` adds it"
                    : ", and its source, configuration or toolchain has changed or is gone";
            warnings.add("the stored winner for %s on %s is not in the library%s"
                    .formatted(winner.subject(), export.device().name(), remedy));
        }
    }

    public Export export() {
        return export;
    }

    /** Whether linking again would add winners, and lose no shape that the library serves now. */
    public boolean isBehind() {
        return lacksWinners && linksWhole;
    }

    /** The exported winners that are known not to be current. */
    public List<Subject> stale() {
        return List.copyOf(stale);
    }

    public List<String> warnings() {
        return List.copyOf(warnings);
    }
}
