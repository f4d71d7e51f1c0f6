package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Wording;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Indexes tensors, and reads and writes their memory. Consecutive elements take one access. */
record Tensors(LoweringContext context) {
    /** What some subscripts leave of a tensor, in the same memory. */
    AveValue.Tensor part(Span span, AveValue.Tensor tensor, List<Operand> subscripts) {
        SimtBuilder builder = context.builder();
        Layout layout = tensor.layout();
        if (subscripts.size() > layout.rank()) {
            throw new Rejection(
                    span,
                    "%s takes %s, but this has %d"
                            .formatted(
                                    tensor.description(),
                                    Wording.count(layout.rank(), "subscript"),
                                    subscripts.size()));
        }
        boolean splits = subscripts.size() <= layout.groups().size();
        Term elements = SimtBuilder.index(0);
        int next = 0;
        for (int entry = 0; entry < subscripts.size(); entry++) {
            Term rest = context.scalars().index(subscripts.get(entry));
            for (int leaves = splits ? layout.groups().get(entry) : 1; leaves > 0; leaves--) {
                Layout.Axis axis = layout.axes().get(next++);
                Term coordinate = rest;
                if (leaves > 1) {
                    Term whole = builder.let(rest);
                    coordinate = builder.apply(ScalarOp.REMAINDER, whole, axis.extent());
                    rest = builder.apply(ScalarOp.DIVIDE, whole, axis.extent());
                }
                elements = builder.apply(
                        ScalarOp.ADD, elements, builder.apply(ScalarOp.MULTIPLY, coordinate, axis.stride()));
            }
        }
        return new AveValue.Tensor(
                address(tensor, elements),
                tensor.element(),
                Layout.flat(layout.axes().subList(next, layout.rank())));
    }

    /** Some elements past the first. */
    Address address(AveValue.Tensor tensor, Term elements) {
        return moved(
                tensor.address(),
                context.builder()
                        .apply(ScalarOp.MULTIPLY, elements, tensor.element().bytes()));
    }

    Address moved(Address address, Term bytes) {
        return new Address(address.memory(), context.builder().apply(ScalarOp.ADD, address.offset(), bytes));
    }

    /** A part as an expression gives it: an element, a row's copy, or else a reference. */
    AveValue read(AveValue.Tensor part, Span span) {
        if (part.layout().rank() == 0) {
            return element(part, span);
        }
        return part.layout().isRow() ? whole(part, span) : part;
    }

    /** The first element. */
    AveValue.Scalar element(AveValue.Tensor tensor, Span span) {
        return AveValue.Scalar.runtime(
                tensor.element(),
                load(tensor.address(), tensor.element(), 1, span).getFirst());
    }

    /** All the elements, in row-major order. */
    AveValue.Vector whole(AveValue.Tensor tensor, Span span) {
        Layout layout = tensor.layout();
        if (!layout.isStatic()) {
            throw new Rejection(
                    span, "a tensor with a runtime extent cannot be copied as a whole", "copy its elements in a loop");
        }
        if (layout.count() > Vectors.MAX_LENGTH) {
            throw new Rejection(
                    span,
                    "this copies %d elements into a vector, and the limit is %d"
                            .formatted(layout.count(), Vectors.MAX_LENGTH),
                    "give a subscript for each dimension, or refer to the row with `al.subview`");
        }
        List<Term> offsets = List.of(SimtBuilder.index(0));
        int run = 1;
        for (Layout.Axis axis : layout.axes().reversed()) {
            if (axis.size() == 1 || (offsets.size() == 1 && TermFolding.is(axis.stride(), run))) {
                run *= (int) axis.size();
            } else {
                offsets = repeated(offsets, axis.size(), axis.stride());
            }
        }
        AveValue.Tensor source = (AveValue.Tensor) tensor.kept(context.builder(), "row");
        List<Term> elements = new ArrayList<>();
        for (Term offset : offsets) {
            elements.addAll(load(address(source, offset), tensor.element(), run, span));
        }
        return AveValue.Vector.flat(tensor.element(), elements);
    }

    /** A scalar, a vector or a whole tensor, as one flat vector. */
    AveValue.Vector flattened(Operand operand) {
        return switch (operand.value()) {
            case AveValue.Scalar scalar -> AveValue.Vector.flat(scalar.type(), List.of(scalar.term()));
            case AveValue.Vector vector -> AveValue.Vector.flat(vector.element(), vector.elements());
            case AveValue.Tensor tensor -> whole(tensor, operand.span());
            default -> throw operand.mismatch("a vector or a small tensor");
        };
    }

    /** Writes a scalar to the first element, or a row from there on. */
    void write(Span span, AveValue.Tensor place, Operand operand) {
        boolean isElement = operand.value() instanceof AveValue.Tensor tensor
                && tensor.layout().isSingle();
        if (isElement || !(operand.value() instanceof AveValue.Vector || operand.value() instanceof AveValue.Tensor)) {
            Term value = context.casts().assigned(operand, place.element()).term();
            store(place.address(), List.of(value), span);
            return;
        }
        if (operand.value() instanceof AveValue.Tensor tensor
                && !tensor.layout().isRow()) {
            throw new Rejection(
                    operand.span(),
                    tensor.description() + " cannot be copied by an assignment",
                    "copy it row by row; to refer to it, choose a new name",
                    "note: assigning to a tensor's name writes to its memory, and takes a scalar, a vector or one static row");
        }
        AveValue.Vector row = flattened(operand);
        if (!row.element().matches(place.element())) {
            throw new Rejection(
                    operand.span(),
                    "a row of %s cannot be stored in a tensor of %s".formatted(row.element(), place.element()),
                    "convert each element, or reinterpret the bits with `al.view`");
        }
        List<Term> values = context.vectors().as(row, place.element()).elements();
        Term stride = place.layout()
                .line()
                .filter(axis -> !TermFolding.is(axis.extent(), 1))
                .map(Layout.Axis::stride)
                .orElse(SimtBuilder.index(1));
        if (TermFolding.is(stride, 1)) {
            store(place.address(), values, span);
            return;
        }
        AveValue.Tensor target = (AveValue.Tensor) place.kept(context.builder(), "row");
        List<Term> offsets = repeated(List.of(SimtBuilder.index(0)), values.size(), stride);
        for (int index = 0; index < values.size(); index++) {
            store(address(target, offsets.get(index)), List.of(values.get(index)), span);
        }
    }

    void store(Address address, List<Term> values, Span span) {
        context.budget().spend(values.size());
        context.builder().emit(new Instruction.Store(values, address, span));
    }

    private List<Register> load(Address address, ScalarType element, int count, Span span) {
        context.budget().spend(count);
        List<Register> results = Stream.generate(() -> new Register("loaded", element.held()))
                .limit(count)
                .toList();
        context.builder().emit(new Instruction.Load(results, address, span));
        return results;
    }

    private List<Term> repeated(List<Term> offsets, long times, Term stride) {
        SimtBuilder builder = context.builder();
        List<Term> all = new ArrayList<>();
        for (long index = 0; index < times; index++) {
            Term start = builder.apply(ScalarOp.MULTIPLY, stride, index);
            offsets.forEach(offset -> all.add(builder.apply(ScalarOp.ADD, start, offset)));
        }
        return all;
    }
}
