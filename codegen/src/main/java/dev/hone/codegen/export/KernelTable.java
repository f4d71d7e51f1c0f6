package dev.hone.codegen.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.hone.codegen.mlir.Globals;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.Extent;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * One kernel as data, so that all of a library's kernels share the code that loads and launches them.
 *
 * @param names the functions' names, each ending in a NUL
 * @param numbers a header, a row for each launch, and then one for each of their tensor maps
 * @param extents the distinct extents of its grids and maps, as they are in this call
 * @param state the kernel's own writable memory, for its {@link ModuleCache}
 */
record KernelTable(Ir ir, Ssa image, Ssa names, Ssa numbers, Ssa extents, Ssa state) {
    static final int POINTERS = 5;

    /** The count of launches, the bytes of scratch memory, whether a launch may fail, and the count of parameters. */
    private static final int HEADER = 4;

    private static final int AXES = 3;

    /** Where each side of the grid is among the extents, a block, and the bytes of shared memory. */
    private static final int GEOMETRY = 2 * AXES + 1;

    /**
     * The geometry, where the name starts, the most shared memory of any launch of the function, where the rows of the maps
     * start, and their count.
     */
    private static final int ROW = GEOMETRY + 4;

    /** The sizes that the launches depend on must be bound. The parameters include the scratch memory. */
    static KernelTable of(Ir ir, String image, GpuCode code, long parameters) {
        List<GpuLaunch> launches = code.launches();
        Map<Extent, Long> extents = new LinkedHashMap<>();
        Function<Extent, Long> place = extent -> extents.computeIfAbsent(extent, _ -> (long) extents.size());
        List<Long> maps = new ArrayList<>();
        boolean mayFail = launches.stream().anyMatch(GpuLaunch::mayFail);
        List<Long> numbers =
                new ArrayList<>(List.of((long) launches.size(), code.scratchBytes(), mayFail ? 1L : 0L, parameters));
        long nameStart = 0;
        for (GpuLaunch launch : launches) {
            launch.grid().forEach(side -> numbers.add(place.apply(side)));
            numbers.addAll(launch.block());
            numbers.add(launch.sharedBytes());
            numbers.add(nameStart);
            numbers.add(launches.stream()
                    .filter(other -> other.function().equals(launch.function()))
                    .mapToLong(GpuLaunch::sharedBytes)
                    .reduce(0, Math::max));
            numbers.add(HEADER + (long) ROW * launches.size() + maps.size());
            numbers.add((long) launch.maps().size());
            launch.maps().forEach(map -> MapEncoder.row(map).forEach(field -> maps.add(place.apply(field))));
            nameStart += launch.function().getBytes(UTF_8).length + 1;
        }
        numbers.addAll(maps);
        return new KernelTable(
                ir,
                Globals.external(ir, image),
                Globals.text(ir, launches.stream().map(GpuLaunch::function).collect(joining("\0"))),
                ir.addressOf(ir.module().table(Type.I64, numbers)),
                evaluate(ir, List.copyOf(extents.keySet())),
                ir.addressOf(Globals.zeros(ir.module(), ModuleCache.STATE_WORDS)));
    }

    private static Ssa evaluate(Ir ir, List<Extent> extents) {
        Pointer values = Pointer.onStack(ir, Type.I64, extents.size());
        for (int index = 0; index < extents.size(); index++) {
            values.plus(index).store(ir.evaluate(extents.get(index)));
        }
        return values.address();
    }

    static KernelTable from(Ir ir, List<Ssa> pointers) {
        return new KernelTable(ir, pointers.get(0), pointers.get(1), pointers.get(2), pointers.get(3), pointers.get(4));
    }

    List<Ssa> pointers() {
        return List.of(image, names, numbers, extents, state);
    }

    Ssa launchCount() {
        return header(0);
    }

    Ssa scratchBytes() {
        return header(1);
    }

    Ssa mayFail() {
        return ir.compare("ne", header(2), 0);
    }

    Ssa parameterCount() {
        return header(3);
    }

    Ssa mapCount(Ssa launch) {
        return wideCell(launch, GEOMETRY + 3);
    }

    /** One of the fields in the rows of a launch's maps, counted from the first row's start. */
    Ssa mapField(Ssa launch, Ssa field) {
        return extent(new Pointer(ir, numbers, Type.I64)
                .plus(ir.add(wideCell(launch, GEOMETRY + 2), field))
                .load());
    }

    private Ssa extent(Ssa number) {
        return new Pointer(ir, extents, Type.I64).plus(number).load();
    }

    List<Ssa> grid(Ssa launch) {
        return IntStream.range(0, AXES)
                .mapToObj(axis -> ir.convert("arith.trunci", extent(wideCell(launch, axis)), Type.I32))
                .toList();
    }

    /** And then the bytes of shared memory, as the driver takes them. */
    List<Ssa> block(Ssa launch) {
        return IntStream.range(AXES, GEOMETRY)
                .mapToObj(column -> cell(launch, column))
                .toList();
    }

    Ssa name(Ssa launch) {
        return new Pointer(ir, names, Type.I8).plus(cell(launch, GEOMETRY)).address();
    }

    Ssa maxSharedBytes(Ssa launch) {
        return cell(launch, GEOMETRY + 1);
    }

    private Ssa header(int index) {
        return new Pointer(ir, numbers, Type.I64).plus(index).load();
    }

    private Ssa cell(Ssa launch, int column) {
        return ir.convert("arith.trunci", wideCell(launch, column), Type.I32);
    }

    private Ssa wideCell(Ssa launch, int column) {
        return new Pointer(ir, numbers, Type.I64)
                .plus(ir.add(ir.multiply(launch, ROW), HEADER + column))
                .load();
    }
}
