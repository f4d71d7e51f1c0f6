package dev.hone.codegen.controlflow;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Conversions;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The state of a kernel's body while it is emitted: where each value lies, and what scratch memory is free. */
public final class KernelFrame {
    private final Ir ir;
    private final Precision precision;
    private final Pointer memory;
    private final Pointer status;
    private final ScratchAllocator scratch;
    private final Map<Buffer, Long> offsets = new HashMap<>();
    private final Map<Value, Buffer> buffers = new HashMap<>();
    private final List<Diagnostic> checks;

    KernelFrame(Ir ir, Precision precision, Ssa scratchAddress) {
        this.ir = ir;
        this.precision = precision;
        memory = new Pointer(ir, scratchAddress, Type.I8);
        status = Pointer.onStack(ir, Type.I32, 1);
        status.store(ir.constant(Type.I32, 0));
        scratch = new ScratchAllocator(Code.SCRATCH_ALIGNMENT);
        checks = new ArrayList<>();
    }

    private KernelFrame(KernelFrame caller, Ir ir, Ssa scratchAddress, Ssa statusAddress) {
        this.ir = ir;
        precision = caller.precision;
        memory = new Pointer(ir, scratchAddress, Type.I8);
        status = new Pointer(ir, statusAddress, Type.I32);
        scratch = caller.scratch;
        checks = caller.checks;
    }

    /**
     * Emits the body as a function of its own, and calls it. The body gets a frame that holds the given values, and the
     * given buffers as that function sees them.
     */
    public void outline(List<Value> values, List<Buffer> others, BiConsumer<KernelFrame, List<Buffer>> body) {
        List<Ssa> pointers = Stream.of(
                        Stream.of(memory.address(), status.address()),
                        values.stream().map(value -> buffer(value).address()),
                        others.stream().map(Buffer::address),
                        ir.sizes().addresses().stream())
                .flatMap(Function.identity())
                .distinct()
                .toList();
        String function = ir.module().step(Collections.nCopies(pointers.size(), Type.POINTER), (inner, arguments) -> {
            inner.sizes().load(ir.sizes().symbols(), arguments);
            UnaryOperator<Buffer> inside = buffer -> buffer.at(arguments.get(pointers.indexOf(buffer.address())));
            KernelFrame frame = new KernelFrame(this, inner, arguments.get(0), arguments.get(1));
            values.forEach(value -> frame.place(value, inside.apply(buffer(value))));
            body.accept(frame, others.stream().map(inside).toList());
        });
        ir.call(function, pointers);
    }

    public Ir ir() {
        return ir;
    }

    public Precision precision() {
        return precision;
    }

    public Buffer buffer(Value value) {
        return requireNonNull(buffers.get(value), () -> value + " is not in memory");
    }

    public void place(Value value, Buffer buffer) {
        buffers.put(value, buffer);
    }

    public Ssa load(Value scalar) {
        Buffer buffer = buffer(scalar);
        return new Conversions(ir, precision).decode(buffer.start(ir).load(), buffer.stored());
    }

    /** Scratch memory for a tensor, stored as it is held. */
    public Buffer allocate(TensorType type) {
        return allocate(type, precision.held(type.element()));
    }

    Buffer allocate(TensorType type, ElementType stored) {
        long offset = scratch.allocate(type.withElement(stored).maxBytes());
        Buffer buffer = new Buffer(memory.plus(ir.constant(offset)).address(), type, stored);
        offsets.put(buffer, offset);
        return buffer;
    }

    public void release(Buffer buffer) {
        scratch.release(requireNonNull(offsets.remove(buffer)));
    }

    /**
     * Makes the call fail if a condition is false. The kernel runs on to its end, so the caller must go on with a
     * harmless value. The first failure is the one reported.
     */
    public void require(Ssa condition, Span origin, String otherwise) {
        checks.add(Diagnostic.error(origin, otherwise));
        Ssa number = ir.constant(Type.I32, checks.size());
        ir.branch(condition, () -> {}, () -> {
            Ssa earlier = status.load();
            status.store(ir.select(ir.compare("eq", earlier, 0), number, earlier));
        });
    }

    /** The index, or 0 if it is out of range, in which case the call fails. */
    public Ssa checked(Ssa index, IndexCheck check, Span origin) {
        Ssa inRange = ir.compare("ule", index, ir.evaluate(check.last()));
        require(inRange, origin, check.fault());
        return ir.select(inRange, index, ir.constant(0));
    }

    void check(Step.Check check) {
        TensorType type = check.integers().type();
        outline(List.of(check.integers()), List.of(), (inner, _) -> {
            Ir body = inner.ir;
            Pointer start = inner.buffer(check.integers()).start(body);
            // A negative index is a huge unsigned one.
            Ssa greatest = body.fold(
                    body.evaluate(type.elements()),
                    body.constant(0),
                    (position, before) -> body.apply(
                            "arith.maxui",
                            before,
                            new Conversions(body, precision)
                                    .cast(start.plus(position).load(), type.element(), ElementType.I64)));
            inner.require(body.compare("ule", greatest, body.evaluate(check.last())), check.origin(), check.fault());
        });
    }

    Ssa status() {
        return status.load();
    }

    List<Diagnostic> checks() {
        return List.copyOf(checks);
    }

    long scratchBytes() {
        return scratch.size();
    }
}
