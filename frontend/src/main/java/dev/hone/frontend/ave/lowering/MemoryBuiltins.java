package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.Bits;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Wording;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Types, layouts, views and allocation. */
final class MemoryBuiltins {
    private static final long GREATEST_ALIGNMENT = 4096;

    /** {@code al.full} fills more elements than this in a loop. */
    private static final int MAX_STORE_BYTES = 16;

    private MemoryBuiltins() {}

    static void addTo(Builtins table) {
        table.add(
                "al.Pointer",
                "dtype",
                call -> new AveValue.PointerTo(
                        call.get(0).value().equals(Symbols.VOID)
                                ? Optional.empty()
                                : Optional.of(call.get(0).dtype())));
        table.add("al.Tensor", "shape, dtype_or_strides[, dtype]", MemoryBuiltins::tensorType);
        table.add(
                "al.make_layout",
                "shape, strides",
                call -> new AveValue.LayoutValue(call.context().layouts().strided(call.get(0), call.get(1))));
        table.add("al.make_tensor", "pointer, dtype, layout", MemoryBuiltins::makeTensor);
        table.add("al.view", "source, type[, layout]", MemoryBuiltins::view);
        table.add("al.subview", "tensor, offsets, sizes, steps", MemoryBuiltins::subview);
        table.add("al.make_shared", "shape, dtype[, align]", call -> make(call, Memory.Space.SHARED));
        table.add("al.make_local", "shape, dtype[, align]", call -> make(call, Memory.Space.LOCAL));
        table.add("al.full", "shape, value, dtype", MemoryBuiltins::full);
    }

    private static AveValue tensorType(BuiltinCall call) {
        Layouts layouts = call.context().layouts();
        ScalarType element = call.arguments().getLast().dtype();
        if (!call.has(2)) {
            return new AveValue.TensorOf(element, layouts.rowMajor(call.get(0)));
        }
        layouts.requireStatic(call.get(0));
        layouts.requireStatic(call.get(1));
        return new AveValue.TensorOf(element, layouts.strided(call.get(0), call.get(1)));
    }

    private static AveValue makeTensor(BuiltinCall call) {
        ScalarType element = call.get(1).dtype();
        Layout layout = call.get(2).layout();
        if (element.isUnsigned()) {
            call.context()
                    .report()
                    .warn(
                            call.get(1).span(),
                            "these elements are unsigned here, but upstream Ave treats them as signed",
                            "`al.view` the tensor with the same type");
        }
        if (call.get(0).value() instanceof AveValue.Pointer(Memory memory)) {
            if (call.builder().isReachable()) {
                call.context().buffers().add(memory, element, layout);
            }
            return new AveValue.Tensor(new Address(memory, SimtBuilder.index(0)), element, layout);
        }
        if (call.get(0).value() instanceof AveValue.Tensor base
                && base.element().matches(ScalarType.U8)) {
            return new AveValue.Tensor(base.address(), element, layout);
        }
        throw call.get(0)
                .mismatch("a pointer or a tensor of bytes", "give a tensor another type or layout with `al.view`");
    }

    private static AveValue view(BuiltinCall call) {
        Operand source = call.get(0);
        if (call.has(2)) {
            return new AveValue.Tensor(
                    source.tensor().address(), call.get(1).dtype(), call.get(2).layout());
        }
        if (!(call.get(1).value() instanceof AveValue.TensorOf type)) {
            throw call.get(1)
                    .mismatch("`al.Tensor(shape, dtype)`", "a scalar type needs a layout as the third argument");
        }
        if (source.value() instanceof AveValue.Vector vector) {
            requireBytes(
                    call, (long) vector.elements().size() * vector.element().bytes(), type);
            return new AveValue.Vector(
                    type.element(),
                    type.layout().shape(),
                    Bits.regroup(
                            call.builder(), vector.elements(), type.element().held()));
        }
        if (source.value() instanceof AveValue.Scalar scalar
                && scalar.type() != ScalarType.BOOL
                && scalar.type() != ScalarType.INDEX) {
            requireBytes(call, scalar.type().bytes(), type);
            Address copy = call.allocate(Memory.Space.LOCAL, type.bytes(), MemoryAllocator.DEFAULT_ALIGNMENT);
            call.context().tensors().store(copy, List.of(scalar.term()), call.span());
            return type.at(copy);
        }
        AveValue.Tensor tensor = source.tensor();
        if (!tensor.layout().isStatic()) {
            throw new Rejection(
                    source.span(),
                    "this tensor has a runtime extent, so its view needs a layout",
                    "write `al.view(tensor, dtype, al.make_layout(shape, strides))`");
        }
        if (tensor.layout().isKnown() && type.layout().isKnown()) {
            requireBytes(call, tensor.layout().count() * tensor.element().bytes(), type);
        }
        return type.at(tensor.address());
    }

    private static void requireBytes(BuiltinCall call, long bytes, AveValue.TensorOf type) {
        if (bytes != type.bytes()) {
            throw new Rejection(
                    call.span(),
                    "a view must have the size of its source, but this one has %d bytes and its source %d"
                            .formatted(type.bytes(), bytes));
        }
    }

    private static AveValue subview(BuiltinCall call) {
        LoweringContext context = call.context();
        AveValue.Tensor tensor = call.get(0).tensor();
        List<Layout.Axis> old = tensor.layout().axes();
        for (Operand tuple : call.arguments().subList(1, 4)) {
            if (tuple.items().size() != old.size()) {
                throw tuple.mismatch("a tuple of " + Wording.count(old.size(), "item") + ", one for each dimension");
            }
        }
        List<Layout.Axis> axes = new ArrayList<>();
        for (int index = 0; index < old.size(); index++) {
            Term step = context.layouts().stride(call.get(3).items().get(index));
            Term product =
                    call.builder().apply(ScalarOp.MULTIPLY, old.get(index).stride(), step);
            Term stride = call.builder().let("stride", product);
            Layout.Axis axis = context.layouts().axis(call.get(2).items().get(index), stride);
            if (!axis.isStatic() || axis.size() != 1) {
                axes.add(axis);
            }
        }
        return new AveValue.Tensor(
                context.tensors().part(call.span(), tensor, call.get(1).items()).address(),
                tensor.element(),
                Layout.flat(axes));
    }

    private static AveValue make(BuiltinCall call, Memory.Space space) {
        ScalarType element = call.get(1).dtype();
        long alignment = call.has(2) ? call.constant(2, 1, GREATEST_ALIGNMENT) : 1;
        if (Long.bitCount(alignment) != 1) {
            throw new Rejection(call.get(2).span(), "`align` must be a power of two, and this is " + alignment);
        }
        return allocate(call, space, element, Math.max(alignment, MemoryAllocator.DEFAULT_ALIGNMENT));
    }

    private static AveValue.Tensor allocate(BuiltinCall call, Memory.Space space, ScalarType element, long alignment) {
        Layout layout = call.context().layouts().rowMajor(call.get(0));
        long bytes = layout.isKnown() ? layout.count() * element.bytes() : 0;
        return new AveValue.Tensor(call.allocate(space, bytes, alignment), element, layout);
    }

    private static AveValue full(BuiltinCall call) {
        SimtBuilder builder = call.builder();
        Tensors tensors = call.context().tensors();
        ScalarType element = call.get(2).dtype();
        Term value = builder.let(
                call.context().casts().explicit(call.get(1), element).term());
        AveValue.Tensor tensor = allocate(call, Memory.Space.LOCAL, element, MemoryAllocator.DEFAULT_ALIGNMENT);
        long count = tensor.layout().isKnown() ? tensor.layout().count() : 1;
        if (count <= MAX_STORE_BYTES) {
            tensors.store(tensor.address(), Collections.nCopies((int) count, value), call.span());
        } else {
            Register counter = new Register("element", ElementType.I64);
            builder.emit(new Instruction.For(
                    counter,
                    SimtBuilder.index(0),
                    SimtBuilder.index(count),
                    SimtBuilder.index(1),
                    builder.block(
                            true, () -> tensors.store(tensors.address(tensor, counter), List.of(value), call.span()))));
        }
        return tensor;
    }
}
