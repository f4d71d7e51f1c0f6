package dev.hone.codegen.mlir;

import static java.util.stream.Collectors.joining;

import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/** The operations that only a {@link GpuModule}'s kernels have. Addresses move by bytes. */
public record GpuOperations(Ir ir) {
    public static final Type GLOBAL = Type.pointerInto(1);
    public static final Type SHARED = Type.pointerInto(3);

    /** What the start of a block's shared memory is a multiple of. */
    public static final int SHARED_ALIGNMENT = 1024;

    /** An i32, along x, in a block of some threads. */
    public Ssa thread(Gpu.Vendor vendor, long threads) {
        return position(
                switch (vendor) {
                    case CUDA -> "nvvm.read.ptx.sreg.tid.x";
                    case HIP -> "rocdl.workitem.id.x";
                },
                threads);
    }

    /** An i32, along an axis of some blocks. */
    public Ssa block(Gpu.Vendor vendor, int axis, Extent blocks) {
        String register = switch (vendor) {
            case CUDA -> "nvvm.read.ptx.sreg.ctaid.";
            case HIP -> "rocdl.workgroup.id.";
        };
        return position(register + "xyz".charAt(axis), blocks.max());
    }

    /** No device can launch a count that this cuts down. */
    private Ssa position(String register, long count) {
        return ir.assign(
                Type.I32, "%s range <i32, 0, %d> : i32".formatted(register, Math.clamp(count, 1, Integer.MAX_VALUE)));
    }

    public void barrier(Gpu.Vendor vendor) {
        ir.line(
                switch (vendor) {
                    case CUDA -> "nvvm.barrier0";
                    case HIP -> "rocdl.barrier";
                });
    }

    /** An integer sum, difference or product that is known not to overflow as a signed number. */
    public Ssa exact(String operation, Ssa left, Ssa right) {
        return ir.assign(left.type(), "%s %s, %s overflow<nsw> : %s".formatted(operation, left, right, left.type()));
    }

    public Ssa bitcast(Ssa value, Type type) {
        return value.type().equals(type)
                ? value
                : ir.assign(type, "llvm.bitcast %s : %s to %s".formatted(value, value.type(), type));
    }

    /** A vector of scalars, or the only one. */
    public Ssa join(List<Ssa> scalars) {
        Type type = scalars.getFirst().type().withLanes(scalars.size());
        return scalars.size() == 1
                ? scalars.getFirst()
                : ir.assign(type, "vector.from_elements %s : %s".formatted(Ssa.names(scalars), type));
    }

    public List<Ssa> split(Ssa vector) {
        int lanes = vector.type().lanes();
        return lanes == 1
                ? List.of(vector)
                : IntStream.range(0, lanes)
                        .mapToObj(lane -> ir.extract(vector, lane))
                        .toList();
    }

    /** Some bytes into the memory whose size the launch gives. The result serves the whole kernel. */
    public Ssa sharedMemory(long offset) {
        ir.module()
                .declare(
                        "block_memory",
                        ("llvm.mlir.global external @block_memory() {addr_space = 3 : i32, alignment = %d : i64}"
                                        + " : !llvm.array<0 x i8>\n")
                                .formatted(SHARED_ALIGNMENT));
        Ssa start = ir.assignAtEntry(SHARED, "llvm.mlir.addressof @block_memory : " + SHARED);
        return ir.assignAtEntry(SHARED, moved(start, ir.constant(offset)));
    }

    /** Reserves bytes for each thread, once for the whole kernel. */
    public Ssa localMemory(Type pointer, long bytes, long alignment) {
        return ir.assignAtEntry(
                pointer,
                "llvm.alloca %s x !llvm.array<%d x i8> {alignment = %d} : (i32) -> %s"
                        .formatted(ir.constant(Type.I32, 1), bytes, alignment, pointer));
    }

    /** The generic address of a C string. */
    public Ssa string(String text) {
        String name = ir.module().newSymbol("text");
        String escaped = HexFormat.of().withPrefix("\\").formatHex((text + "\0").getBytes(StandardCharsets.UTF_8));
        ir.module()
                .define("llvm.mlir.global internal constant @%s(\"%s\") {addr_space = 1 : i32}\n"
                        .formatted(name, escaped));
        Ssa address = ir.assign(GLOBAL, "llvm.mlir.addressof @%s : %s".formatted(name, GLOBAL));
        return ir.convert("llvm.addrspacecast", address, Type.POINTER);
    }

    /** Moves an address by a signed i32 or i64. */
    public Ssa plus(Ssa address, Ssa bytes) {
        return ir.assign(address.type(), moved(address, bytes));
    }

    private static String moved(Ssa address, Ssa bytes) {
        return "llvm.getelementptr %s[%s] : (%s, %s) -> %s, i8"
                .formatted(address, bytes, address.type(), bytes.type(), address.type());
    }

    public Ssa plus(Ssa address, long bytes) {
        return bytes == 0 ? address : plus(address, ir.constant(bytes));
    }

    /** A load is invariant if no thread writes the memory while the kernel runs. */
    public Ssa load(Type type, Ssa address, long alignment, boolean invariant) {
        return ir.assign(
                type,
                "llvm.load %s%s {alignment = %d} : %s -> %s"
                        .formatted(address, invariant ? " invariant" : "", alignment, address.type(), type));
    }

    public void store(Ssa value, Ssa address, long alignment) {
        ir.line("llvm.store %s, %s {alignment = %d} : %s, %s"
                .formatted(value, address, alignment, value.type(), address.type()));
    }

    /** A relaxed atomic addition. The scope is one of LLVM's for the target, or empty for the whole system. */
    public void addAtomically(Ssa value, Ssa address, String scope) {
        ir.assign(
                value.type(),
                "llvm.atomicrmw %s %s, %s %smonotonic : %s, %s"
                        .formatted(
                                value.type().isFloat() ? "fadd" : "add",
                                address,
                                value,
                                scope.isEmpty() ? "" : "syncscope(\"" + scope + "\") ",
                                address.type(),
                                value.type()));
    }

    /** Atomically stores an integer where there is a zero. */
    public void storeOverZero(Ssa value, Ssa address) {
        ir.assign(
                structure(List.of(value.type(), Type.I1)),
                "llvm.cmpxchg %s, %s, %s monotonic monotonic : %s, %s"
                        .formatted(address, ir.constant(value.type(), 0), value, address.type(), value.type()));
    }

    /** One of LLVM's intrinsics that has no result. */
    public void perform(String intrinsic, List<Ssa> operands) {
        ir.line("llvm.call_intrinsic \"%s\"(%s) : (%s) -> ()"
                .formatted(intrinsic, Ssa.names(operands), Ssa.types(operands)));
    }

    /**
     * An intrinsic, under its full name, that a warp's lanes must reach together although LLVM does not know so. It has
     * some number of results of one type.
     */
    public List<Ssa> together(String name, int count, Type each, List<Ssa> operands) {
        Type result = count == 1 ? each : structure(Collections.nCopies(count, each));
        String type = "(%s) -> (%s)".formatted(Ssa.types(operands), count == 0 ? "" : result);
        ir.module().declare(name, "llvm.func @" + name + type + "\n");
        String call = "llvm.call @%s(%s) {convergent} : %s".formatted(name, Ssa.names(operands), type);
        if (count == 0) {
            ir.line(call);
            return List.of();
        }
        return fields(ir.assign(result, call), count, each);
    }

    private List<Ssa> fields(Ssa all, int count, Type each) {
        return count == 1
                ? List.of(all)
                : IntStream.range(0, count)
                        .mapToObj(index ->
                                ir.assign(each, "llvm.extractvalue %s[%d] : %s".formatted(all, index, all.type())))
                        .toList();
    }

    /** An instruction that LLVM has no intrinsic for. */
    public void assembly(String instruction, String constraints, List<Ssa> operands) {
        ir.line("llvm.inline_asm has_side_effects \"%s\", \"%s\" %s : (%s) -> ()"
                .formatted(instruction, constraints, Ssa.names(operands), Ssa.types(operands)));
    }

    /** Lines of assembly that may touch memory. They have no result, or several of one type. */
    public List<Ssa> assembly(List<String> lines, List<String> constraints, int count, Type each, List<Ssa> operands) {
        Type result = structure(Collections.nCopies(count, each));
        String call = "llvm.inline_asm has_side_effects \"%s\", \"%s~{memory}\" %s : (%s) -> (%s)"
                .formatted(
                        String.join("\\0A\\09", lines),
                        constraints.stream().map(constraint -> constraint + ",").collect(joining()),
                        Ssa.names(operands),
                        Ssa.types(operands),
                        count == 0 ? "" : result);
        if (count == 0) {
            ir.line(call);
            return List.of();
        }
        return fields(ir.assign(result, call), count, each);
    }

    private static Type structure(List<Type> fields) {
        return new Type(fields.stream().map(Type::toString).collect(joining(", ", "!llvm.struct<(", ")>")), 1);
    }
}
