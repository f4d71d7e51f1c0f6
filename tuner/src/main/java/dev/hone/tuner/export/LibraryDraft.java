package dev.hone.tuner.export;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.hone.codegen.library.Dispatcher;
import dev.hone.codegen.library.ExportedFunction;
import dev.hone.model.Library;
import dev.hone.results.Export;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Instance;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** Everything in one device's export but the linked library itself. */
public final class LibraryDraft {
    private final List<Entrant> entrants;
    private final List<Library.Variant> variants = new ArrayList<>();
    private final Library library;
    private final String header;

    /** There is at least one entrant, all are for one device, and those of one name are of one kernel. */
    public LibraryDraft(List<Entrant> entrants) {
        this.entrants = List.copyOf(entrants);
        Map<String, List<Library.Variant>> byFunction = new LinkedHashMap<>();
        Map<String, Instance> examples = new HashMap<>();
        for (Entrant entrant : entrants) {
            Instance instance = entrant.plan().instance();
            String function = "hone_" + instance.kernel().name();
            Library.Variant variant = new Library.Variant(
                    "winner" + variants.size(),
                    entrant.candidate(),
                    entrant.plan().problem(),
                    function,
                    instance.exportedArguments().stream()
                            .map(Map.Entry::getValue)
                            .toList());
            variants.add(variant);
            byFunction.computeIfAbsent(function, _ -> new ArrayList<>()).add(variant);
            examples.put(function, instance);
        }
        Map<ExportedFunction, List<String>> functions = new LinkedHashMap<>();
        byFunction.forEach((name, own) -> functions.put(
                new ExportedFunction(name, own),
                requireNonNull(examples.get(name)).exportedArguments().stream()
                        .map(Map.Entry::getKey)
                        .toList()));
        library = new Library(Dispatcher.emit(List.copyOf(functions.keySet())), List.copyOf(variants));
        header = Header.write(device(), functions);
    }

    private String device() {
        return entrants.getFirst().winner().subject().device();
    }

    public Library library() {
        return library;
    }

    public String key() {
        return Keys.of(
                library.dispatcher(),
                variants.stream().map(variant -> variant.candidate().key()).toList());
    }

    public Export export(byte[] linked) {
        SequencedMap<String, byte[]> files = new LinkedHashMap<>();
        files.put(Library.FILE_NAME, linked);
        files.put("kernels.h", header.getBytes(StandardCharsets.UTF_8));
        ArrayNode manifest = Manifest.newList();
        for (int index = 0; index < entrants.size(); index++) {
            Entrant entrant = entrants.get(index);
            String sizes = entrant.plan().instance().shape().sizes().values().stream()
                    .map(Object::toString)
                    .collect(joining("x"));
            String path = ExportFolder.MLIR + "/" + entrant.winner().subject().kernel()
                    + (sizes.isEmpty() ? "" : "-" + sizes) + ".mlir";
            files.put(path, entrant.candidate().code().mlir().getBytes(StandardCharsets.UTF_8));
            manifest.add(Manifest.entry(entrant, variants.get(index).function(), path, linked));
        }
        Target target = entrants.getFirst().plan().target();
        return new Export(target.device(), target.toolchain(), key(), manifest.toString(), files);
    }
}
