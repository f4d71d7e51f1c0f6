package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.ConvolutionWindow;
import dev.hone.frontend.graph.Operation;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Packs a convolution's patches straight from the image, so that they never all exist. One line of a patch is one run
 * of the image, less what falls on the padding.
 */
record PatchPacking(CpuStageContext frame, Stage.Matmul matmul, MatmulTiling tiling) {
    /** What blocks of depth are made of: a patch's line, or a part of it if that is much longer than wanted. */
    static long piece(Operation.Patches patches, long wanted) {
        long line = lineLength(patches);
        return LongStream.rangeClosed(1, Math.ceilDiv(line, Math.ceilDiv(wanted, 4)))
                .filter(count -> line % count == 0 && line / count <= wanted)
                .map(count -> line / count)
                .findFirst()
                .orElse(line);
    }

    private static long lineLength(Operation.Patches patches) {
        return patches.across().size() * patches.operand().type().size(3);
    }

    void pack(Ssa row, WorkShare.Range depth, Pointer packed) {
        Ir ir = frame.ir();
        Operation.Patches patches = matmul.patches().orElseThrow();
        TensorType image = patches.operand().type();
        ConvolutionWindow down = patches.down();
        ConvolutionWindow across = patches.across();
        long line = lineLength(patches);
        long piece = LongMath.gcd(line, tiling.blockDepth());
        List<Ssa> place =
                frame.unflatten(row, List.of(image.size(0), down.places(image.size(1)), across.places(image.size(2))));
        Ssa top = ir.add(ir.multiply(place.get(1), down.stride()), -down.padding());
        Ssa left = ir.multiply(ir.add(ir.multiply(place.get(2), across.stride()), -across.padding()), image.size(3));
        Buffer source = frame.buffer(patches.operand());
        Pointer first = source.start(ir).plus(ir.multiply(place.getFirst(), image.stride(0)));
        ir.loop(depth.from(), depth.to(), piece, k -> {
            Ssa y = ir.add(top, ir.apply("arith.divui", k, line));
            Ssa x = ir.add(left, ir.apply("arith.remui", k, line));
            Run run = new Run(
                    source,
                    first.plus(ir.add(ir.multiply(y, image.stride(1)), x)),
                    packed.plus(ir.subtract(k, depth.from())),
                    piece);
            // A negative position is a huge unsigned one.
            Ssa width = ir.select(ir.compare("ult", y, image.size(1)), ir.constant(image.stride(1)), ir.constant(0));
            Ssa inside = ir.apply("arith.andi", ir.compare("sge", x, 0), ir.compare("sle", ir.add(x, piece), width));
            ir.branch(
                    inside,
                    () -> copy(run, (from, _, active) -> from.load(tiling.depthLanes(), active)),
                    () -> copy(run, (from, offset, active) -> {
                        int lanes = tiling.depthLanes();
                        Ssa positions = ir.add(
                                ir.broadcast(ir.add(x, offset), lanes),
                                ir.ramp(Type.I64.withLanes(lanes), lane -> lane));
                        Ssa real = ir.compare("ult", positions, ir.broadcast(width, lanes));
                        return lanes == 1
                                ? ir.pick(real, from::load, () -> ir.constant(from.element(), 0))
                                : from.load(real);
                    }));
        });
    }

    private record Run(Buffer source, Pointer from, Pointer to, long length) {}

    private interface Reader {
        Ssa read(Pointer from, Ssa offset, int active);
    }

    private void copy(Run run, Reader reader) {
        Ir ir = frame.ir();
        new VectorLoops(List.of(run.length), tiling.depthLanes(), 4).run(frame, WorkShare.whole(ir), chunks -> {
            for (CpuStageContext.Chunk chunk : chunks) {
                Ssa offset = chunk.counters().getFirst();
                Ssa raw = reader.read(run.from.plus(offset), offset, chunk.active());
                run.to
                        .plus(offset)
                        .store(frame.arithmetic().conversions().decode(raw, run.source.stored()), chunk.active());
            }
        });
    }
}
