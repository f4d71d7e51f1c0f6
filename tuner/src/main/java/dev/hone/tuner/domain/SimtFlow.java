package dev.hone.tuner.domain;

import static java.util.Objects.requireNonNull;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads a SIMT kernel, whose intrinsics are emulated, into a {@link Flow}. */
final class SimtFlow {
    private final Flow flow = new Flow();
    private final Geometry geometry;
    private final Map<Register, FlowNode> registers = new HashMap<>();
    private final Map<Memory, Signature.Parameter> buffers = new HashMap<>();

    /** All that each memory ever holds. */
    private final Map<Memory, FlowNode> memories = new HashMap<>();

    /** Equal terms share a node, so that what a branch shows of one holds for all. */
    private final Map<Object, FlowNode> terms = new HashMap<>();

    /** What the enclosing branches have shown of some values. */
    private Map<FlowNode, FlowNode> refined = Map.of();

    private final Deque<FlowNode> conditions = new ArrayDeque<>();

    private SimtFlow(Geometry geometry) {
        this.geometry = geometry;
    }

    static Flow of(SimtKernel kernel, Signature signature) {
        SimtFlow reader = new SimtFlow(kernel.geometry());
        for (int index = 0; index < kernel.parameters().size(); index++) {
            Signature.Parameter parameter = signature.parameters().get(index);
            int input = signature.having(Role::isInput).indexOf(parameter);
            List<FlowNode> value = input < 0
                    ? List.of()
                    : List.of(reader.flow.input(input, parameter.type().element()));
            switch (kernel.parameters().get(index)) {
                case SimtKernel.ScalarParameter scalar -> reader.registers.put(scalar.register(), value.getFirst());
                case SimtKernel.SizeParameter _ -> {}
                case SimtKernel.BufferParameter buffer -> {
                    reader.buffers.put(buffer.memory(), parameter);
                    reader.memory(buffer.memory()).operands.addAll(value);
                }
            }
        }
        kernel.body().forEach(reader::read);
        return reader.flow;
    }

    private void read(Instruction instruction) {
        switch (instruction) {
            case Instruction.Declare(Register register, Term value) -> registers.put(register, node(value));
            case Instruction.Assign(Register register, Term value) -> registers.put(register, node(value));
            case Instruction.Load load -> {
                ElementType type = load.element();
                FlowNode contents = access(load);
                Signature.Parameter buffer = buffers.get(load.address().memory());
                FlowNode loaded = buffer == null || buffer.type().element() == type
                        ? contents
                        : flow.add(FlowNode.Kind.OTHER, type, contents);
                load.results().forEach(result -> registers.put(result, loaded));
            }
            case Instruction.Store store -> {
                FlowNode contents = access(store);
                store.values().forEach(value -> contents.operands.add(node(value)));
            }
            case Instruction.Publish(Memory array, Term value) ->
                memory(array).operands.add(node(value));
            case Instruction.If branch -> branch(branch);
            case Instruction.For loop -> {
                FlowNode counter =
                        flow.counter(node(loop.start()), node(loop.stop())).controlledBy(List.of(node(loop.step())));
                registers.put(loop.counter(), counter);
                loop(loop, loop.body());
            }
            case Instruction.While loop -> {
                loop(loop, loop.body());
                flow.decisions.add(node(loop.condition()));
            }
            case Instruction.Call _ -> throw new IllegalArgumentException("an intrinsic was not emulated");
            case Instruction.Barrier _, Instruction.Print _, Instruction.Fail _ -> {}
        }
    }

    private FlowNode access(Access access) {
        Address address = access.address();
        FlowNode offset = node(address.offset());
        Signature.Parameter buffer = buffers.get(address.memory());
        if (address.memory().space() != Memory.Space.INTERNAL) {
            long bytes =
                    buffer == null ? address.memory().bytes() : buffer.type().maxBytes();
            flow.indices.add(
                    new Flow.Use(offset, new Bounds(0, (double) (bytes - access.bytes())), List.copyOf(conditions)));
            flow.decisions.add(offset);
        }
        return memory(address.memory());
    }

    private FlowNode memory(Memory memory) {
        return memories.computeIfAbsent(memory, _ -> flow.add(FlowNode.Kind.JOIN, ElementType.F64));
    }

    private void branch(Instruction.If branch) {
        FlowNode condition = node(branch.condition());
        flow.decisions.add(condition);
        conditions.push(condition);
        Map<Register, FlowNode> before = assignedIn(branch);
        readGiven(condition, true, branch.whenTrue());
        Map<Register, FlowNode> whenTrue = new HashMap<>();
        before.forEach((register, node) -> whenTrue.put(register, requireNonNull(registers.put(register, node))));
        readGiven(condition, false, branch.whenFalse());
        for (Register register : before.keySet()) {
            List<FlowNode> arms =
                    List.of(requireNonNull(whenTrue.get(register)), requireNonNull(registers.get(register)));
            registers.put(
                    register,
                    flow.add(FlowNode.Kind.JOIN, register.type(), arms).controlledBy(List.of(condition)));
        }
        conditions.pop();
    }

    private void readGiven(FlowNode condition, boolean truth, List<Instruction> body) {
        Map<FlowNode, FlowNode> outer = refined;
        refined = new HashMap<>(outer);
        refine(condition, truth);
        body.forEach(this::read);
        refined = outer;
    }

    /** A grid is often larger than its tensor, and the bounds of a thread's position hold only behind the guard. */
    private void refine(FlowNode condition, boolean truth) {
        if (condition.kind == (truth ? FlowNode.Kind.MIN : FlowNode.Kind.MAX)) {
            condition.operands.forEach(part -> refine(part, truth));
        } else if (condition.kind == FlowNode.Kind.JOIN && condition.controls.size() == 1) {
            // A flag that one arm of a branch has set the other way, as an early return does, shows which arm ran.
            for (int arm = 0; arm < 2; arm++) {
                FlowNode other = condition.operands.get(1 - arm);
                if (other.kind == FlowNode.Kind.CONSTANT && (other.limits.low() != 0) != truth) {
                    refine(condition.controls.getFirst(), arm == 0);
                    refine(condition.operands.get(arm), truth);
                }
            }
        } else if (condition.kind == FlowNode.Kind.NOT) {
            refine(condition.controls.getFirst(), !truth);
        } else if (condition.kind == FlowNode.Kind.LESS || condition.kind == FlowNode.Kind.LESS_EQUAL) {
            FlowNode lesser = truth ? condition.controls.getFirst() : condition.controls.getLast();
            FlowNode greater = truth ? condition.controls.getLast() : condition.controls.getFirst();
            FlowNode limit = (condition.kind == FlowNode.Kind.LESS) == truth
                    ? greater
                    : flow.add(
                            FlowNode.Kind.ADD, ElementType.I64, greater, flow.constant(ElementType.I64, List.of(1.0)));
            if (lesser.integer) {
                FlowNode value = lesser.kind == FlowNode.Kind.WRAP && lesser.limits.low() < 0 ? lesser.first() : lesser;
                Stream.of(lesser, value)
                        .forEach(
                                node -> refined.put(node, flow.add(FlowNode.Kind.BELOW, ElementType.I64, node, limit)));
            }
        }
    }

    private void loop(Instruction loop, List<Instruction> body) {
        Map<Register, FlowNode> joins = assignedIn(loop);
        joins.replaceAll((register, initial) -> flow.add(FlowNode.Kind.JOIN, register.type(), initial));
        registers.putAll(joins);
        body.forEach(this::read);
        joins.forEach((register, join) -> join.operands.add(requireNonNull(registers.put(register, join))));
    }

    /** The registers from outside that it assigns, with their values now. */
    private Map<Register, FlowNode> assignedIn(Instruction instruction) {
        Map<Register, FlowNode> assigned = new LinkedHashMap<>();
        instruction.carried().forEach(register -> assigned.put(register, requireNonNull(registers.get(register))));
        return assigned;
    }

    private FlowNode node(Term term) {
        FlowNode node = switch (term) {
            case Register register -> requireNonNull(registers.get(register));
            case Term.Constant constant ->
                terms.computeIfAbsent(constant, _ -> flow.constant(constant.type(), List.of(value(constant))));
            case Term.ThreadIndex index -> terms.computeIfAbsent(index, _ -> flow.position(geometry.threads()));
            case Term.BlockIndex index ->
                terms.computeIfAbsent(
                        index,
                        _ -> flow.position(geometry.grid().get(index.axis()).max()));
            case Term.Size size ->
                terms.computeIfAbsent(size, _ -> flow.position(size.extent().max() + 1));
            case Term.Apply apply -> {
                List<FlowNode> operands =
                        apply.operands().stream().map(this::node).toList();
                yield terms.computeIfAbsent(List.of(apply.type(), apply.op(), operands), _ -> apply(apply, operands));
            }
        };
        while (refined.containsKey(node)) {
            node = requireNonNull(refined.get(node));
        }
        return node;
    }

    private static double value(Term.Constant constant) {
        return new Elements(constant.type(), MemorySegment.ofArray(new long[] {constant.bits()})).get(0);
    }

    private FlowNode apply(Term.Apply apply, List<FlowNode> operands) {
        flow.coarse |= apply.type().isHalf()
                ? apply.op() != ScalarOp.BITCAST
                : apply.op() == ScalarOp.BITCAST && !operands.getFirst().integer;
        return flow.apply(apply.op(), apply.operands().getFirst().type(), apply.type(), operands);
    }
}
