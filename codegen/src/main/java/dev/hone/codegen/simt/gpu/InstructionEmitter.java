package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.warp.WarpAnalysis;
import dev.hone.codegen.simt.warp.WarpFacts;
import dev.hone.codegen.simt.warp.WarpRules;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Emits instructions. The registers that a branch or a loop assigns become its results. */
record InstructionEmitter(
        Ir ir,
        WarpAnalysis analysis,
        Unrolling unrolling,
        TermEmitter terms,
        Memories memories,
        IntrinsicCalls calls,
        RuntimeChecks failures,
        boolean uniformBarriers) {
    void emit(List<Instruction> body, ActiveMask mask) {
        for (Instruction instruction : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> terms.set(register, terms.of(value));
                case Instruction.Assign(Register register, Term value) -> terms.set(register, terms.of(value));
                case Instruction.Load load -> memories.load(load);
                case Instruction.Store store -> memories.store(store);
                case Instruction.If branch -> branch(branch, mask);
                case Instruction.For loop -> count(loop, mask);
                case Instruction.While loop -> repeatWhile(loop, mask);
                case Instruction.Barrier _ -> barrier();
                case Instruction.Call call -> calls.emit(call, mask);
                case Instruction.Print print -> new DevicePrintf(ir, calls.gpu(), terms).emit(print);
                case Instruction.Fail fail -> failures.fail(ir, fail);
                case Instruction.Publish _ -> throw new IllegalArgumentException("only emulation publishes values");
            }
        }
    }

    /** PTX's {@code bar.sync} is undefined unless the whole block runs the same one, and {@code barrier.sync} is not. */
    private void barrier() {
        GpuOperations operations = new GpuOperations(ir);
        if (!uniformBarriers && calls.gpu().vendor() == Gpu.Vendor.CUDA) {
            operations.perform("llvm.nvvm.barrier.cta.sync.all", List.of(ir.constant(Type.I32, 0)));
        } else {
            operations.barrier(calls.gpu().vendor());
        }
    }

    private void branch(Instruction.If branch, ActiveMask mask) {
        HeldValue condition = terms.of(branch.condition());
        if (condition.range().isConstant()) {
            emit(condition.range().low() == 0 ? branch.whenFalse() : branch.whenTrue(), mask);
            return;
        }
        Ssa taken = terms.whole(condition);
        boolean rejoins = failures.needsRejoin(branch, condition.facts());
        ActiveMask takers = rejoins || ActiveMask.mayPart(branch, condition.facts()) ? mask.where(taken) : mask;
        ActiveMask others = takers.equals(mask) ? mask : mask.without(takers);
        Map<Register, WarpFacts> state = state(branch);
        Map<Register, HeldValue> before = new LinkedHashMap<>();
        state.keySet().forEach(register -> before.put(register, terms.of(register)));
        restore(
                state,
                ir.choose(
                        taken,
                        () -> {
                            emit(branch.whenTrue(), takers);
                            return save(state);
                        },
                        () -> {
                            before.forEach(terms::set);
                            emit(branch.whenFalse(), others);
                            return save(state);
                        }));
        if (rejoins) {
            failures.rejoin(ir, mask);
        }
    }

    private void count(Instruction.For loop, ActiveMask mask) {
        Register counter = loop.counter();
        HeldValue start = terms.of(loop.start());
        HeldValue stop = terms.of(loop.stop());
        HeldValue step = terms.of(loop.step());
        OptionalLong unrolled = unrolling.decide(loop, start.range(), stop.range(), step.range());
        if (unrolled.isPresent()) {
            for (long index = 0; index < unrolled.getAsLong(); index++) {
                long value = start.range().low() + index * step.range().low();
                terms.set(counter, terms.constant(counter.type(), value));
                emit(loop.body(), mask);
            }
            return;
        }
        WarpFacts inside = WarpRules.counter(start.facts(), stop.facts(), step.facts());
        Map<Register, WarpFacts> state = state(loop);
        state.put(counter, WarpRules.tested(start.facts(), stop.facts(), step.facts()));
        terms.set(counter, start);
        repeat(
                state,
                mask,
                loop,
                WarpRules.condition(start.facts(), stop.facts(), step.facts()),
                () -> terms.apply(ScalarOp.LESS, ElementType.BOOL, List.of(terms.of(counter), stop)),
                inner -> {
                    HeldValue current = terms.value(counter.type(), inside, terms.carried(terms.of(counter), inside));
                    terms.set(counter, current);
                    emit(loop.body(), inner);
                    terms.set(counter, terms.apply(ScalarOp.ADD, counter.type(), List.of(current, step)));
                });
    }

    private void repeatWhile(Instruction.While loop, ActiveMask mask) {
        repeat(
                state(loop),
                mask,
                loop,
                analysis.of(loop.condition()),
                () -> terms.of(loop.condition()),
                inner -> emit(loop.body(), inner));
    }

    /** The loop carries the registers, and after them the lanes that are still in it. */
    private void repeat(
            Map<Register, WarpFacts> state,
            ActiveMask mask,
            Instruction loop,
            WarpFacts facts,
            Supplier<HeldValue> condition,
            Consumer<ActiveMask> body) {
        boolean rejoins = failures.needsRejoin(loop, facts);
        boolean votes = rejoins || ActiveMask.mayPart(loop, facts);
        List<Ssa> initial = save(state);
        initial.add(mask.mask());
        List<Ssa> results = ir.loopWhile(
                initial,
                tested -> {
                    restore(state, tested);
                    Ssa goesOn = terms.whole(condition.get());
                    List<Ssa> passed = new ArrayList<>(tested);
                    if (votes) {
                        passed.add(mask.with(passed.removeLast()).where(goesOn).mask());
                    }
                    return new Ir.Test(goesOn, passed);
                },
                carried -> {
                    restore(state, carried);
                    body.accept(votes ? mask.with(carried.getLast()) : mask);
                    List<Ssa> next = save(state);
                    next.add(carried.getLast());
                    return next;
                });
        restore(state, results);
        if (rejoins) {
            failures.rejoin(ir, mask);
        }
    }

    private Map<Register, WarpFacts> state(Instruction compound) {
        Map<Register, WarpFacts> state = new LinkedHashMap<>();
        compound.carried().forEach(register -> state.put(register, analysis.of(register)));
        return state;
    }

    private List<Ssa> save(Map<Register, WarpFacts> state) {
        List<Ssa> values = new ArrayList<>();
        state.forEach((register, facts) -> values.add(terms.carried(terms.of(register), facts)));
        return values;
    }

    private void restore(Map<Register, WarpFacts> state, List<Ssa> values) {
        var each = values.iterator();
        state.forEach((register, facts) -> terms.set(register, terms.value(register.type(), facts, each.next())));
    }
}
