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
import java.util.List;
import java.util.stream.IntStream;

/**
 * One kernel as data, so that all of a library's kernels share the code that loads and launches them.
 *
 * @param names the functions' names, each ending in a NUL
 * @param numbers a header, and then a row for each launch
 * @param state the kernel's own writable memory, for its {@link ModuleCache}
 */
record KernelTable(Ir ir, Ssa image, Ssa names, Ssa numbers, Ssa state) {
    static final int POINTERS = 4;

    /** The count of launches, the bytes of scratch memory, and whether a launch may fail. */
    private static final int HEADER = 3;

    /** A grid, a block and the bytes of shared memory, as the driver takes them. */
    private static final int GEOMETRY = 7;

    /** The geometry, where the name starts, and the most shared memory of any launch of the function. */
    private static final int ROW = GEOMETRY + 2;

    static KernelTable of(Ir ir, String image, GpuCode code) {
        List<GpuLaunch> launches = code.launches();
        boolean mayFail = launches.stream().anyMatch(GpuLaunch::mayFail);
        List<Long> numbers = new ArrayList<>(List.of((long) launches.size(), code.scratchBytes(), mayFail ? 1L : 0L));
        long nameStart = 0;
        for (GpuLaunch launch : launches) {
            numbers.addAll(Extent.fixed(launch.grid()));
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
                ir.addressOf(Globals.zeros(ir.module(), ModuleCache.STATE_WORDS)));
    }

    static KernelTable from(Ir ir, List<Ssa> pointers) {
        return new KernelTable(ir, pointers.get(0), pointers.get(1), pointers.get(2), pointers.get(3));
    }

    List<Ssa> pointers() {
        return List.of(image, names, numbers, state);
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

    List<Ssa> geometry(Ssa launch) {
        return IntStream.range(0, GEOMETRY)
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
