package dev.hone.tuner.export;

import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.export.Dispatcher;
import dev.hone.codegen.export.ExportedFunction;
import dev.hone.codegen.export.Status;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Extent;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.SizeBounds;
import dev.hone.model.TensorType;
import dev.hone.node.LibraryLinker;
import dev.hone.node.toolchain.Compiler;
import dev.hone.tuner.Workshop;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A library of functions {@code (int32_t A, int64_t B, x, result)}, whose kernels compute nothing. Each writes into its
 * result which variant it is, the ranged sizes that it was given and the capacity of its scratch memory.
 */
class DispatchTest {
    private static final List<String> NAMES = List.of("A", "B", "x", "result");
    private static final int REPORTED = 4;
    private static final int SIDE = 40;

    private static final List<ExportedFunction> functions = new ArrayList<>();
    private static final List<Api.Function> described = new ArrayList<>();

    @TempDir
    static Path directory;

    private static SymbolLookup library;

    private final MemorySegment memory = Arena.ofAuto().allocate(1 << 16, Long.BYTES);
    private final MemorySegment result = Arena.ofAuto().allocate(JAVA_LONG, REPORTED);

    @BeforeAll
    static void link() throws IOException {
        Random random = new Random(1);
        List<List<SizeBounds>> many = new ArrayList<>();
        random.ints(0, SIDE * SIDE)
                .distinct()
                .limit(300)
                .forEach(point -> many.add(List.of(fixed(point / SIDE + 1), fixed(point % SIDE + 1))));
        for (int index = 0; index < 24; index++) {
            many.add(List.of(draw(random), index % 4 == 0 ? fixed(1 + random.nextInt(SIDE)) : draw(random)));
        }
        add("many", false, (a, b) -> List.of(a, b), many);
        add(
                "sums",
                false,
                (a, b) -> List.of(a.plus(1), a.times(b).times(3)),
                List.of(
                        List.of(fixed(5), fixed(2)),
                        List.of(fixed(70), fixed(1)),
                        List.of(new SizeBounds(1, 9, 1), new SizeBounds(1, 4, 1)),
                        List.of(new SizeBounds(16, 64, 8), fixed(2))));
        add("live", false, (_, _) -> List.of(Extent.of(8)), List.of(range(4, 4, 1), range(1, 8, 1)));
        add("quarters", false, (a, _) -> List.of(a.floorDiv(4)), List.of(range(8, 64, 4)));
        add("square", false, (a, _) -> List.of(a.times(a)), List.of(range(1, 2_000_000, 1)));
        add("halves", false, (a, _) -> List.of(a.ceilDiv(2), a.atMost(Extent.of(3))), List.of(range(1, 9, 1)));
        add("cycle", false, (a, _) -> List.of(a.floorMod(4).plus(1)), List.of(range(1, 9, 1)));
        add("rest", false, (a, _) -> List.of(Extent.of(20).minus(a.times(2))), List.of(range(0, 9, 1)));
        add(
                "pieces",
                false,
                (a, _) -> List.of(a),
                List.of(range(1, 4, 1), range(9, 12, 1), range(5, 8, 1), range(2, 3, 1), range(14, 20, 1)));
        add("viewed", true, (a, _) -> List.of(a, Extent.of(6)), List.of(range(1, 9, 1)));

        add(
                "unlike",
                false,
                (a, _) -> List.of(a.max() <= 4 ? a.plus(20) : a),
                List.of(range(7, 7, 1), range(1, 4, 1), range(1, 9, 1)));

        LibraryName name = LibraryName.DEFAULT;
        Library whole = new Library(
                name,
                Dispatcher.emit(functions, Workshop.CPU),
                functions.stream().flatMap(each -> each.variants().stream()).toList());
        Map<String, byte[]> files = LibraryFiles.of(
                new Api(name, List.of("m"), List.of(), false, described),
                Workshop.CPU,
                new LibraryLinker(new Compiler(Workshop.TOOLCHAIN, directory), directory).link(whole, Workshop.CPU));
        for (String file : List.of(name.python(), name.header())) {
            Files.write(directory.resolve(file), files.get(file));
        }
        library = SymbolLookup.libraryLookup(directory.resolve(name.shared()), Arena.global());
    }

    private static SizeBounds fixed(long size) {
        return SizeBounds.of(size);
    }

    /** Of A alone. */
    private static List<SizeBounds> range(long min, long max, long multipleOf) {
        return List.of(new SizeBounds(min, max, multipleOf), fixed(1));
    }

    private static SizeBounds draw(Random random) {
        long step = 1L + random.nextInt(3);
        long first = 1L + random.nextInt(SIDE / 3 - 1);
        return new SizeBounds(first * step, random.nextLong(first + 1, SIDE / 3 + 1) * step, step);
    }

    private static void add(
            String kernel, boolean ave, BiFunction<Extent, Extent, List<Extent>> shape, List<List<SizeBounds>> boxes) {
        String name = LibraryName.DEFAULT.function(kernel);
        List<Library.Variant> variants = IntStream.range(0, boxes.size())
                .mapToObj(number -> variant(name, number, boxes.get(number), shape))
                .toList();
        List<Library.Variant> ranged =
                variants.stream().filter(Library.Variant::isRanged).toList();
        ExportedFunction function = new ExportedFunction(
                name, variants, ranged.stream().map(Library.Variant::box).toList());
        functions.add(function);
        described.add(new Api.Function(
                kernel,
                ave,
                false,
                IntStream.range(0, NAMES.size())
                        .mapToObj(position -> Api.Argument.of(NAMES.get(position), position, function))
                        .toList(),
                List.of(),
                ranged.stream()
                        .map(variant -> Api.Range.of(variant.arguments(), variant.signature(), ave))
                        .toList()));
    }

    private static Library.Variant variant(
            String function, int number, List<SizeBounds> box, BiFunction<Extent, Extent, List<Extent>> shape) {
        List<Library.Argument> arguments = new ArrayList<>();
        List<Extent> sizes = new ArrayList<>();
        List<String> ranged = new ArrayList<>();
        for (SizeBounds own : box) {
            Extent.Symbol size =
                    new Extent.Symbol(NAMES.get(sizes.size()), own.min(), own.max(), own.min(), own.multipleOf());
            var type = sizes.isEmpty() ? I32 : I64;
            arguments.add(
                    own.count() > 1
                            ? new Library.Argument.Range(size, type)
                            : new Library.Argument.Size(own.min(), type));
            ranged.addAll(own.count() > 1 ? List.of(size.name()) : List.of());
            sizes.add(Extent.of(size));
        }
        arguments.addAll(List.of(new Library.Argument.Parameter(0), new Library.Argument.Parameter(1)));
        TensorType x = new TensorType(F32, shape.apply(sizes.getFirst(), sizes.getLast()));
        Signature signature = Signature.ofFunction(
                        List.of(new Signature.Parameter("x", x, Role.IN)), List.of(TensorType.of(I64, REPORTED)))
                .withSizes(ranged);
        String symbol = function + "_variant" + number;
        return new Library.Variant(
                symbol, new Candidate(symbol, reporter(number, ranged)), function, signature, arguments, List.of());
    }

    /** A size that it is not given is reported as -1. */
    private static Code reporter(int number, List<String> ranged) {
        MlirModule module = new MlirModule(MlirModule.ENTRY);
        module.function(
                MlirModule.ENTRY, MlirModule.Linkage.PUBLIC, List.of(Type.POINTER, Type.POINTER), (ir, given) -> {
                    Pointer table = new Pointer(ir, given.getFirst(), Type.POINTER);
                    Pointer result = new Pointer(ir, table.plus(1).load(), Type.I64);
                    result.store(ir.constant(number));
                    for (int size = 0; size < 2; size++) {
                        int index = ranged.indexOf(NAMES.get(size));
                        result.plus(1 + size)
                                .store(
                                        index < 0
                                                ? ir.constant(-1)
                                                : new Pointer(
                                                                ir,
                                                                table.plus(2 + index)
                                                                        .load(),
                                                                Type.I64)
                                                        .load());
                    }
                    result.plus(3)
                            .store(new Pointer(ir, given.getLast(), Type.I8)
                                    .plus(-Code.SCRATCH_ALIGNMENT)
                                    .as(Type.I64)
                                    .load());
                    return ir.constant(Type.I32, 0);
                });
        return module.code(1024L * (number + 1));
    }

    private static MethodHandle function(String name) {
        return Linker.nativeLinker()
                .downcallHandle(
                        library.findOrThrow(name),
                        FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS));
    }

    @Test
    void aCallGoesToTheFirstVariantThatServesItsSizesOrToNone() throws Throwable {
        MethodHandle many = function("hone_many");
        List<Library.Variant> variants = functions.getFirst().variants();
        long[] extremes = {Long.MIN_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE, (1L << 32) + 6, Long.MAX_VALUE};
        long[] sizes = LongStream.concat(LongStream.range(-2, SIDE + 3), LongStream.of(extremes))
                .toArray();
        List<List<SizeBounds>> boxes =
                variants.stream().map(Library.Variant::box).toList();
        for (long wide : sizes) {
            int a = (int) wide;
            for (long b : sizes) {
                Optional<List<SizeBounds>> first = boxes.stream()
                        .filter(box ->
                                box.getFirst().contains(a) && box.getLast().contains(b))
                        .findFirst();
                result.fill((byte) 0);
                assertThat((int) many.invoke(a, b, memory, result))
                        .as("%d, %d", a, b)
                        .isEqualTo((first.isPresent() ? Status.OK : Status.ERROR_SHAPE_NOT_TUNED).code());
                assertThat(result.toArray(JAVA_LONG))
                        .startsWith(first.map(box -> new long[] {
                                    boxes.indexOf(box),
                                    box.getFirst().count() > 1 ? a : -1,
                                    box.getLast().count() > 1 ? b : -1
                                })
                                .orElse(new long[REPORTED]));
            }
        }
    }

    @Test
    void buffersOverlapOnlyWithinTheirTrueSizes() throws Throwable {
        MethodHandle sums = function("hone_sums");
        for (int[] sizes : new int[][] {{1, 2}, {5, 2}, {9, 4}, {24, 2}}) {
            long end = (sizes[0] + 1L) * sizes[0] * sizes[1] * 3 * Float.BYTES;
            assertThat((int) sums.invoke(sizes[0], (long) sizes[1], memory, memory.asSlice(end)))
                    .isEqualTo(Status.OK.code());
            assertThat((int) sums.invoke(sizes[0], (long) sizes[1], memory, memory.asSlice(end - Long.BYTES)))
                    .isEqualTo(Status.ERROR_OVERLAP.code());
        }
    }

    @Test
    void theRangesAreListedApartFromTheExactShapes() throws Throwable {
        assertThat(listed("hone_sums_shapes", 2)).containsExactly(5, 2, 70, 1);
        assertThat(listed("hone_sums_ranges", 6)).containsExactly(1, 9, 1, 1, 4, 1, 16, 64, 8, 2, 2, 1);
        assertThat(listed("hone_square_shapes", 2)).isEmpty();
        assertThat(directory.resolve("kernels.h"))
                .content()
                .contains(
                        " *   A = 5, B = 2, x: f32[6, 30], result: out i64[4]\n",
                        " *   A = 1 to 9, B = 1 to 4, x: f32[A + 1, 3 * A * B], result: out i64[4]\n",
                        " *   A = 16 to 64 in steps of 8, B = 2, x: f32[A + 1, 6 * A], result: out i64[4]\n",
                        "int64_t hone_sums_ranges(const int64_t **ranges);");
    }

    private long[] listed(String name, int columns) throws Throwable {
        long rows = (long) Linker.nativeLinker()
                .downcallHandle(library.findOrThrow(name), FunctionDescriptor.of(JAVA_LONG, ADDRESS))
                .invoke(result);
        return result.get(ADDRESS, 0).reinterpret(rows * columns * Long.BYTES).toArray(JAVA_LONG);
    }

    /** A process of its own also starts with no scratch memory, which the script looks at first. */
    @Test
    void pythonFindsTheSizesFromTheShapes() throws Exception {
        Path script = Path.of(DispatchTest.class.getResource("sizes.py").toURI());
        ProcessBuilder python = new ProcessBuilder("../.hone/python/bin/python", "-B", "-W", "error", script.toString())
                .redirectErrorStream(true);
        python.environment().put("PYTHONPATH", directory.toString());
        assertThat(python.start().inputReader().readAllAsString()).isEqualTo("done\n");
    }
}
