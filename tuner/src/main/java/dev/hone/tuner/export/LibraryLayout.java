package dev.hone.tuner.export;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Comparators;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import dev.hone.codegen.export.Dispatcher;
import dev.hone.codegen.export.ExportedFunction;
import dev.hone.model.Candidate;
import dev.hone.model.Contents;
import dev.hone.model.Device;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.model.Signature;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.program.SimtProgram;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The functions of a library with one candidate for each of some plans, and the files that describe them. */
public final class LibraryLayout {
    /**
     * The candidate need not have been measured.
     *
     * @param box the sizes that it serves
     * @param whole the range that the box is a part of, or else the same exact shape
     */
    public record Member(Plan plan, Candidate candidate, Shape box, Shape whole) {
        /** It serves all that its plan allows, unless an earlier member does. */
        public Member(Plan plan, Candidate candidate) {
            this(
                    plan,
                    candidate,
                    plan.instance().shape().box(),
                    plan.range().orElse(plan.instance().shape()).box());
        }
    }

    /** Exact shapes keep their order. */
    private static final Comparator<Member> PRECEDENCE = Comparator.comparing(
            (Member member) -> Optional.of(member.whole).filter(Shape::isRanged),
            Comparators.emptiesFirst(Shape.NARROWEST_FIRST));

    private final Device device;
    private final Library library;
    private final List<Library.Variant> variants = new ArrayList<>();
    private final List<Api.Function> described = new ArrayList<>();

    /**
     * There is at least one member, all are for one device, and those of one name are of one kernel. The parts of a range
     * hold all its sizes.
     */
    public LibraryLayout(List<Member> members, LibraryName name) {
        device = members.getFirst().plan().target().device();
        Map<String, List<Member>> byKernel = members.stream()
                .collect(groupingBy(member -> member.plan().subject().kernel(), LinkedHashMap::new, toList()));
        List<ExportedFunction> functions = new ArrayList<>();
        byKernel.forEach((kernel, own) -> functions.add(
                add(name.function(kernel), own.stream().sorted(PRECEDENCE).toList())));
        library = new Library(name, Dispatcher.emit(functions, device), List.copyOf(variants));
    }

    private ExportedFunction add(String name, List<Member> members) {
        int first = variants.size();
        Map<String, String> symbols = new HashMap<>();
        for (Member member : members) {
            variants.add(new Library.Variant(
                    symbols.computeIfAbsent(member.candidate.key(), _ -> "winner" + variants.size()),
                    member.candidate,
                    name,
                    member.plan.signature(),
                    arguments(member.plan.instance(), member.box),
                    checks(member)));
        }
        Plan example = members.getFirst().plan;
        Kernel kernel = example.instance().kernel();
        boolean ave = example.instance().standard() instanceof SimtProgram;
        // A part's own formulas may have been simplified in ways that hold only there.
        List<Api.Range> ranges = members.stream()
                .map(Member::whole)
                .filter(Shape::isRanged)
                .distinct()
                .map(kernel::at)
                .map(whole -> Api.Range.of(
                        arguments(whole, whole.shape()), whole.standard().signature(), ave))
                .toList();
        ExportedFunction function = new ExportedFunction(
                name,
                List.copyOf(variants.subList(first, variants.size())),
                ranges.stream().map(Api.Range::box).toList());
        List<Map.Entry<String, Library.Argument>> named = example.instance().exportedArguments();
        described.add(new Api.Function(
                kernel.name(),
                ave,
                example.isConsistencyOnly(),
                IntStream.range(0, named.size())
                        .mapToObj(
                                position -> Api.Argument.of(named.get(position).getKey(), position, function))
                        .toList(),
                limits(members),
                ranges));
        return function;
    }

    private static List<Library.Argument> arguments(Instance instance, Shape box) {
        return instance.exportedArguments(box).stream().map(Map.Entry::getValue).toList();
    }

    /** The code has passed at many sizes already. These show that the library reaches it, with its sizes, at both ends. */
    private static List<Library.Check> checks(Member member) {
        return ends(member.box)
                .map(size -> new Library.Check(member.plan.problemAt(size), Map.copyOf(size.sizes())))
                .toList();
    }

    private static Stream<Shape> ends(Shape box) {
        return Stream.of(box.corners().getFirst(), box.corners().getLast()).distinct();
    }

    /** What an index may be depends on the sizes, so a range's limits are stated at its two ends. */
    private static List<String> limits(List<Member> members) {
        Map<Shape, Problem> problems = new LinkedHashMap<>();
        members.forEach(member -> ends(member.whole)
                .filter(member.box::contains)
                .forEach(size -> problems.computeIfAbsent(size, member.plan::problemAt)));
        ListMultimap<String, String> shapes = LinkedListMultimap.create();
        problems.forEach((size, problem) -> {
            Map<String, Contents.Range> ranges = problem.ranges();
            for (Signature.Parameter input : problem.signature().parameters()) {
                if (ranges.get(input.name()) instanceof Contents.Range(double low, double high)) {
                    String top = Contents.Range.text(input.type().element().isFloat() ? high : high - 1);
                    shapes.put(
                            "%s is checked only from %s to %s".formatted(input.name(), Contents.Range.text(low), top),
                            size.toString());
                }
            }
        });
        return shapes.asMap().entrySet().stream()
                .map(limit -> limit.getKey()
                        + (limit.getValue().size() == problems.size()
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
