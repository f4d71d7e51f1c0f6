package dev.hone.tuner.export;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import dev.hone.codegen.library.Dispatcher;
import dev.hone.codegen.library.ExportedFunction;
import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Report;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.results.Export;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.project.Instance;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.IntStream;

/** Everything in one device's export but the linked library itself. */
public final class LibraryDraft {
    private final List<Entrant> entrants;
    private final Target target;
    private final Library library;
    private final List<Api.Function> described = new ArrayList<>();

    /** There is at least one entrant, all are for one device, and those of one name are of one kernel. */
    public LibraryDraft(List<Entrant> entrants, LibraryName name) {
        this.entrants = List.copyOf(entrants);
        target = entrants.getFirst().plan().target();
        Map<String, List<Entrant>> byKernel = entrants.stream()
                .collect(groupingBy(entrant -> entrant.winner().subject().kernel(), LinkedHashMap::new, toList()));
        List<Library.Variant> variants = new ArrayList<>();
        List<ExportedFunction> functions = new ArrayList<>();
        byKernel.forEach((kernel, own) -> {
            int first = variants.size();
            own.forEach(entrant -> variants.add(new Library.Variant(
                    "winner" + variants.size(),
                    entrant.candidate(),
                    entrant.plan().problem(),
                    name.function(kernel),
                    entrant.plan().instance().exportedArguments().stream()
                            .map(Map.Entry::getValue)
                            .toList())));
            functions.add(
                    new ExportedFunction(name.function(kernel), List.copyOf(variants.subList(first, variants.size()))));
            described.add(describe(own.stream().map(Entrant::plan).toList(), functions.getLast()));
        });
        library = new Library(name, Dispatcher.emit(functions, target.device().gpu()), List.copyOf(variants));
    }

    private static Api.Function describe(List<Plan> plans, ExportedFunction function) {
        Plan example = plans.getFirst();
        Instance instance = example.instance();
        List<Map.Entry<String, Library.Argument>> named = instance.exportedArguments();
        return new Api.Function(
                instance.kernel().name(),
                instance.standard() instanceof SimtProgram,
                example.isConsistencyOnly(),
                IntStream.range(0, named.size())
                        .mapToObj(position -> describe(named.get(position).getKey(), position, function))
                        .toList(),
                limits(plans));
    }

    private static List<String> limits(List<Plan> plans) {
        ListMultimap<String, String> shapes = LinkedListMultimap.create();
        for (Plan plan : plans) {
            Map<String, Contents.Range> ranges = plan.problem().ranges();
            for (Signature.Parameter input : plan.problem().signature().parameters()) {
                if (ranges.get(input.name()) instanceof Contents.Range(double low, double high)) {
                    String limit = "%s is checked only from %s to %s"
                            .formatted(
                                    input.name(),
                                    Contents.Range.text(low),
                                    Contents.Range.text(input.type().element().isFloat() ? high : high - 1));
                    shapes.put(limit, plan.subject().shape());
                }
            }
        }
        return shapes.asMap().entrySet().stream()
                .map(limit -> limit.getKey()
                        + (limit.getValue().size() == plans.size()
                                ? ""
                                : " at " + String.join(" and ", limit.getValue()))
                        + ".")
                .toList();
    }

    private static Api.Argument describe(String name, int position, ExportedFunction function) {
        return switch (function.arguments().get(position)) {
            case Library.Argument.Size(long _, ElementType type) -> {
                List<List<Long>> values = function.variants().stream()
                        .map(variant -> List.of(
                                ((Library.Argument.Size) variant.arguments().get(position)).value()))
                        .toList();
                yield new Api.Argument(name, Api.Kind.SIZE, type, Role.IN, "", values);
            }
            case Library.Argument.Parameter(int index) -> {
                List<Signature.Parameter> atShapes = function.variants().stream()
                        .map(variant ->
                                variant.problem().signature().parameters().get(index))
                        .toList();
                Signature.Parameter first = atShapes.getFirst();
                // An Ave kernel may use a buffer in one way at one shape, and in another at the next.
                boolean steady = atShapes.stream().allMatch(each -> each.role() == first.role());
                yield new Api.Argument(
                        name,
                        first.isScalar() ? Api.Kind.SCALAR : Api.Kind.BUFFER,
                        first.type().element(),
                        steady ? first.role() : Role.INOUT,
                        first.fill().map(Object::toString).orElse(""),
                        atShapes.stream().map(each -> each.type().shape()).toList());
            }
        };
    }

    public Library library() {
        return library;
    }

    public String key() {
        return Keys.of(
                library.name(),
                library.dispatcher(),
                library.variants().stream()
                        .map(variant -> variant.candidate().key())
                        .toList());
    }

    /** A library is checked if it has run on its device. */
    public Export export(Report.Linked linked, boolean checked) {
        Api api = new Api(library.name(), dependencies(), linked.extensions(), checked, List.copyOf(described));
        SequencedMap<String, byte[]> files = LibraryFiles.of(api, target.device(), linked);
        List<ObjectNode> entries = new ArrayList<>();
        for (Entrant entrant : entrants) {
            String sizes = entrant.plan().instance().shape().sizes().values().stream()
                    .map(Object::toString)
                    .collect(joining("x"));
            String path = ExportFolder.MLIR + "/" + entrant.winner().subject().kernel()
                    + (sizes.isEmpty() ? "" : "-" + sizes) + ".mlir";
            files.put(path, entrant.candidate().code().mlir().getBytes(StandardCharsets.UTF_8));
            entries.add(Manifest.entry(entrant, path));
        }
        return new Export(
                target.device(), target.toolchain(), key(), Manifest.withLibrary(entries, api, linked), files);
    }

    private List<String> dependencies() {
        if (target.device().gpu().isPresent()) {
            return List.of("dl", "pthread");
        }
        boolean threaded =
                entrants.stream().anyMatch(entrant -> entrant.candidate().code().usesThreads());
        // A static libgomp calls dlopen.
        return threaded ? List.of("gomp", "m", "pthread", "dl") : List.of("m");
    }
}
