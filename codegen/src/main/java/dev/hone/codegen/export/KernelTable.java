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
import java.util.stream.IntStream;

/**
 * One kernel as data, so that all of a library's kernels share the code that loads and launches them.
 *
 * @param names the functions' names, each ending in a NUL
 * @param numbers a header, and then a row for each launch
 * @param sides the distinct sides of its grids in this call, as i32s
 * @param state the kernel's own writable memory, for its {@link ModuleCache}
 */
record KernelTable(Ir ir, Ssa image, Ssa names, Ssa numbers, Ssa sides, Ssa state) {
    static final int POINTERS = 5;

    /** The count of launches, the bytes of scratch memory, and whether a launch may fail. */
    private static final int HEADER = 3;

    private static final int AXES = 3;

    /** Where each side of the grid is among the sides, a block, and the bytes of shared memory. */
    private static final int GEOMETRY = 2 * AXES + 1;

    /** The geometry, where the name starts, and the most shared memory of any launch of the function. */
    private static final int ROW = GEOMETRY + 2;

    /** The sizes that the grids depend on must be bound. */
    static KernelTable of(Ir ir, String image, GpuCode code) {
        List<GpuLaunch> launches = code.launches();
        Map<Extent, Long> sides = new LinkedHashMap<>();
        boolean mayFail = launches.stream().anyMatch(GpuLaunch::mayFail);
        List<Long> numbers = new ArrayList<>(List.of((long) launches.size(), code.scratchBytes(), mayFail ? 1L : 0L));
        long nameStart = 0;
        for (GpuLaunch launch : launches) {
            launch.grid().forEach(side -> numbers.add(sides.computeIfAbsent(side, _ -> (long) sides.size())));
            numbers.addAll(launch.block());
            numbers.add(launch.sharedBytes());
            numbers.add(nameStart);
            numbers.add(launches.stream()
                    .filter(other -> other.function().equals(launch.function()))
                    .mapToLong(GpuLaunch::sharedBytes)
                    .reduce(0, Math::max));
            nameStart += launch.function().getBytes(UTF_8).length + 1;
        }
        return new KernelTable(
                ir,
                Globals.external(ir, image),
                Globals.text(ir, launches.stream().map(GpuLaunch::function).collect(joining("\0"))),
                ir.addressOf(ir.module().table(Type.I64, numbers)),
                evaluate(ir, List.copyOf(sides.keySet())),
                ir.addressOf(Globals.zeros(ir.module(), ModuleCache.STATE_WORDS)));
    }

    private static Ssa evaluate(Ir ir, List<Extent> sides) {
        Pointer values = Pointer.onStack(ir, Type.I32, sides.size());
        for (int index = 0; index < sides.size(); index++) {
            values.plus(index).store(ir.convert("arith.trunci", ir.evaluate(sides.get(index)), Type.I32));
        }
        return values.address();
    }

    static KernelTable from(Ir ir, List<Ssa> pointers) {
        return new KernelTable(ir, pointers.get(0), pointers.get(1), pointers.get(2), pointers.get(3), pointers.get(4));
    }

    List<Ssa> pointers() {
        return List.of(image, names, numbers, sides, state);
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

    List<Ssa> grid(Ssa launch) {
        return IntStream.range(0, AXES)
                .mapToObj(axis -> new Pointer(ir, sides, Type.I32)
                        .plus(cell(launch, axis))
                        .load())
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
        Pointer cell = new Pointer(ir, numbers, Type.I64).plus(ir.add(ir.multiply(launch, ROW), HEADER + column));
        return ir.convert("arith.trunci", cell.load(), Type.I32);
    }
}
