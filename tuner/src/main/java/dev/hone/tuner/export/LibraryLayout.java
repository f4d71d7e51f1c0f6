package dev.hone.tuner.export;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import dev.hone.codegen.export.Dispatcher;
import dev.hone.codegen.export.ExportedFunction;
import dev.hone.model.Candidate;
import dev.hone.model.Contents;
import dev.hone.model.Device;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Report;
import dev.hone.model.Signature;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.program.SimtProgram;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The functions of a library with one candidate for each of some plans, and the files that describe them. */
public final class LibraryLayout {
    /** The candidate need not have been measured. */
    public record Member(Plan plan, Candidate candidate) {}

    private final Device device;
    private final Library library;
    private final List<Api.Function> described = new ArrayList<>();

    /** There is at least one member, all are for one device, and those of one name are of one kernel. */
    public LibraryLayout(List<Member> members, LibraryName name) {
        device = members.getFirst().plan().target().device();
        Map<String, List<Member>> byKernel = members.stream()
                .collect(groupingBy(member -> member.plan().subject().kernel(), LinkedHashMap::new, toList()));
        List<Library.Variant> variants = new ArrayList<>();
        List<ExportedFunction> functions = new ArrayList<>();
        byKernel.forEach((kernel, own) -> {
            int first = variants.size();
            own.forEach(member -> variants.add(new Library.Variant(
                    "winner" + variants.size(),
                    member.candidate(),
                    name.function(kernel),
                    member.plan().problem().signature(),
                    member.plan().instance().exportedArguments().stream()
                            .map(Map.Entry::getValue)
                            .toList(),
                    List.of(new Library.Check(member.plan().problem(), Map.of())))));
            functions.add(new ExportedFunction(
                    name.function(kernel), List.copyOf(variants.subList(first, variants.size())), List.of()));
            described.add(describe(own.stream().map(Member::plan).toList(), functions.getLast()));
        });
        library = new Library(name, Dispatcher.emit(functions, device), List.copyOf(variants));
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
                        .mapToObj(
                                position -> Api.Argument.of(named.get(position).getKey(), position, function))
                        .toList(),
                limits(plans),
                List.of());
    }

    private static List<String> limits(List<Plan> plans) {
        ListMultimap<String, String> shapes = LinkedListMultimap.create();
        for (Plan plan : plans) {
            Map<String, Contents.Range> ranges = plan.problem().ranges();
            for (Signature.Parameter input : plan.problem().signature().parameters()) {
                if (ranges.get(input.name()) instanceof Contents.Range(double low, double high)) {
                    String top = Contents.Range.text(input.type().element().isFloat() ? high : high - 1);
                    String limit =
                            "%s is checked only from %s to %s".formatted(input.name(), Contents.Range.text(low), top);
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

    public Library library() {
        return library;
    }

    /** The files of a library that has not run on its device, by their names. */
    public Map<String, byte[]> files(Report.Linked linked) {
        return LibraryFiles.of(api(linked, false), device, linked);
    }

    Api api(Report.Linked linked, boolean checked) {
        return new Api(library.name(), dependencies(), linked.extensions(), checked, List.copyOf(described));
    }

    private List<String> dependencies() {
        if (device.isAccelerator()) {
            return List.of("dl", "pthread");
        }
        // A static libgomp calls dlopen.
        return library.usesThreads() ? List.of("gomp", "m", "pthread", "dl") : List.of("m");
    }
}
