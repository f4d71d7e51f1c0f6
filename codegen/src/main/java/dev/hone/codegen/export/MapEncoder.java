package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.DriverFunction;
import dev.hone.model.Extent;
import dev.hone.model.TensorMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Has the driver encode a launch's {@link TensorMap}s. The launch copies them, as a CUDA graph that captures it does, so
 * all the launches of a call use the same room.
 *
 * @param parameters the address of each parameter's value, and then of the room for each map
 */
record MapEncoder(Ir ir, FallibleSteps steps, KernelTable kernel, Pointer parameters) {
    // A map's row has its slot, its offset and its rank, and then room for its sizes and for its strides.
    private static final int SIZES = 3;
    private static final int STRIDES = SIZES + TensorMap.MAX_RANK;
    private static final int ROW = STRIDES + TensorMap.MAX_RANK - 1;

    static List<Extent> row(TensorMap map) {
        int rank = map.sizes().size();
        List<Extent> unused = Collections.nCopies(TensorMap.MAX_RANK - rank, Extent.ZERO);
        List<Extent> row = new ArrayList<>(List.of(Extent.of(map.slot()), map.offset(), Extent.of(rank)));
        List.of(map.sizes(), unused, map.strides(), unused).forEach(row::addAll);
        return row;
    }

    /** The address of aligned room for one, on the stack. */
    static Ssa room(Ir ir) {
        Pointer bytes = Pointer.onStack(ir, Type.I8, TensorMap.BYTES + TensorMap.ALIGNMENT);
        Ssa start = ir.convert("llvm.ptrtoint", bytes.address(), Type.I64);
        return bytes.plus(ir.and(ir.subtract(ir.constant(0), start), TensorMap.ALIGNMENT - 1))
                .address();
    }

    /** Returns a {@link Status}. */
    Ssa encode(Ssa launch) {
        if (!DriverFunction.ENCODE_TENSOR_MAP.existsFor(steps.driver().vendor())) {
            return Status.OK.constant(ir);
        }
        return steps.forEach(kernel.mapCount(launch), map -> {
            Pointer row = Pointer.onStack(ir, Type.I64, ROW);
            ir.loop(
                    ROW,
                    1,
                    field -> row.plus(field).store(kernel.mapField(launch, ir.add(ir.multiply(map, ROW), field))));
            Ssa argument = new Pointer(ir, parameters.plus(row.load()).load(), Type.I64).load();
            List<Ssa> arguments = new ArrayList<>(List.of(
                    parameters.plus(ir.add(kernel.parameterCount(), map)).load(),
                    ir.constant(Type.I32, TensorMap.DATA_TYPE),
                    ir.convert("arith.trunci", row.plus(2).load(), Type.I32),
                    ir.add(argument, row.plus(1).load()),
                    row.plus(SIZES).address(),
                    row.plus(STRIDES).address(),
                    ir.addressOf(ir.module().table(Type.I32, TensorMap.BOX)),
                    ir.addressOf(ir.module().table(Type.I32, TensorMap.STEPS))));
            TensorMap.MODES.forEach(mode -> arguments.add(ir.constant(Type.I32, mode)));
            return steps.call(DriverFunction.ENCODE_TENSOR_MAP, arguments.toArray(Ssa[]::new));
        });
    }
}
