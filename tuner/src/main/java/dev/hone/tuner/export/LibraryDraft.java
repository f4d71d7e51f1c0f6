package dev.hone.tuner.export;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.KeyBuilder;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Report;
import dev.hone.results.Export;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Target;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
                        .map(current -> new LibraryLayout.Member(
                                current.plan(), current.candidate(), current.box(), current.shape()))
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
        Map<Subject, List<CurrentWinner>> bySubject = currentWinners.stream()
                .collect(groupingBy(current -> current.winner().subject(), LinkedHashMap::new, toList()));
        for (List<CurrentWinner> parts : bySubject.values()) {
            String path = mlirPath(parts.getFirst());
            files.put(path, mlir(parts).getBytes(StandardCharsets.UTF_8));
            entries.add(Manifest.entry(parts, path));
        }
        return new Export(
                target.device(), target.toolchain(), key(), Manifest.withLibrary(entries, api, linked), files);
    }

    private static String mlirPath(CurrentWinner current) {
        String sizes = current.shape().bounds().values().stream()
                .map(size -> size.min()
                        + (size.count() == 1 ? "" : "to" + size.max())
                        + (size.multipleOf() == 1 ? "" : "by" + size.multipleOf()))
                .collect(joining("x"));
        return ExportFolder.MLIR + "/" + current.winner().subject().kernel() + (sizes.isEmpty() ? "" : "-" + sizes)
                + ".mlir";
    }

    /** A range's variants follow each other as {@code mlir-opt --split-input-file} takes them. */
    private static String mlir(List<CurrentWinner> parts) {
        return parts.stream()
                .collect(groupingBy(part -> part.candidate().key(), LinkedHashMap::new, toList()))
                .values()
                .stream()
                .map(same -> same.stream()
                                .flatMap(current -> current.part().stream())
                                .map(part -> "// " + part.box() + "\n")
                                .collect(joining())
                        + same.getFirst().candidate().code().mlir())
                .collect(joining("// -----\n"));
    }
}
