package dev.hone.tuner.export;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.KeyBuilder;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Report;
import dev.hone.results.Export;
import dev.hone.tuner.plan.Target;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.SequencedMap;

/** Everything in one device's export but the linked library itself. */
public final class LibraryDraft {
    private final List<CurrentWinner> currentWinners;
    private final Target target;
    private final LibraryLayout layout;

    /** There is at least one winner, all are for one device, and those of one name are of one kernel. */
    public LibraryDraft(List<CurrentWinner> currentWinners, LibraryName name) {
        this.currentWinners = List.copyOf(currentWinners);
        target = currentWinners.getFirst().plan().target();
        layout = new LibraryLayout(
                currentWinners.stream()
                        .map(current -> new LibraryLayout.Member(current.plan(), current.candidate()))
                        .toList(),
                name);
    }

    public Library library() {
        return layout.library();
    }

    public String key() {
        return new KeyBuilder()
                .add(library().name().text(), library().dispatcher())
                .each(
                        library().variants(),
                        (key, variant) -> key.add(variant.candidate().key()))
                .build();
    }

    /** A library is checked if it has run on its device. */
    public Export export(Report.Linked linked, boolean checked) {
        Api api = layout.api(linked, checked);
        SequencedMap<String, byte[]> files = LibraryFiles.of(api, target.device(), linked);
        List<ObjectNode> entries = new ArrayList<>();
        for (CurrentWinner current : currentWinners) {
            String sizes = current.plan().instance().shape().sizes().values().stream()
                    .map(Object::toString)
                    .collect(joining("x"));
            String path = ExportFolder.MLIR + "/" + current.winner().subject().kernel()
                    + (sizes.isEmpty() ? "" : "-" + sizes) + ".mlir";
            files.put(path, current.candidate().code().mlir().getBytes(StandardCharsets.UTF_8));
            entries.add(Manifest.entry(current, path));
        }
        return new Export(
                target.device(), target.toolchain(), key(), Manifest.withLibrary(entries, api, linked), files);
    }
}
