package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * Runs instructions for one vector of threads. Where its lanes may disagree, both arms of a branch run under masks, and
 * a loop runs until its last lane has left.
 *
 * @param unroll a loop of a constant number of iterations is unrolled if that makes no more instructions than this
 */
record RegionEmitter(
        Ir ir, Divergence divergence, Lanes lanes, Transfers transfers, ReportTable.Channel reports, long unroll) {
    void emit(List<Instruction> body, Mask mask) {
        for (Instruction instruction : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> lanes.set(register, value);
                case Instruction.Assign(Register register, Term value) -> assign(register, value, mask);
                case Instruction.Load load -> transfers.load(load, mask);
                case Instruction.Store store -> transfers.store(store, mask);
                case Instruction.If branch -> branch(branch, mask);
                case Instruction.For loop -> count(loop, mask);
                case Instruction.While loop -> loop(loop.condition(), mask, inner -> emit(loop.body(), inner));
                case Instruction.Print print -> reports.print(print, lanes);
                case Instruction.Fail fail -> reports.fail(fail, lanes);
                case Instruction.Barrier _, Instruction.Call _, Instruction.Publish _ ->
                    throw new IllegalArgumentException(instruction + " is in no region");
            }
        }
    }

    private void assign(Register register, Term value, Mask mask) {
        if (mask.vector().isEmpty() || divergence.of(register).isAffine()) {
            lanes.set(register, value);
        } else {
            lanes.write(register, ir.select(mask.bits(), lanes.all(value), lanes.all(register)));
        }
    }

    private void branch(Instruction.If branch, Mask mask) {
        LaneFacts facts = divergence.of(branch.condition());
        if (facts.range().isConstant()) {
            emit(facts.range().low() == 0 ? branch.whenFalse() : branch.whenTrue(), mask);
        } else if (facts.isUniform()) {
            ir.branch(
                    lanes.first(branch.condition()),
                    () -> emit(branch.whenTrue(), mask),
                    () -> emit(branch.whenFalse(), mask));
        } else {
            Ssa condition = lanes.all(branch.condition());
            mask.where(condition, inner -> emit(branch.whenTrue(), inner));
            if (!branch.whenFalse().isEmpty()) {
                mask.where(ir.apply("arith.xori", condition, 1), inner -> emit(branch.whenFalse(), inner));
            }
        }
    }

    private void count(Instruction.For loop, Mask mask) {
        Register counter = loop.counter();
        Consumer<Mask> iteration = inner -> {
            emit(loop.body(), inner);
            lanes.set(counter, counter.plus(loop.step()));
        };
        lanes.set(counter, loop.start());
        long count = divergence.iterations(loop).orElse(Long.MAX_VALUE);
        if (count <= unroll && count * size(loop.body()) <= unroll) {
            LongStream.range(0, count).forEach(_ -> iteration.accept(mask));
        } else {
            loop(counter.apply(ScalarOp.LESS, loop.stop()), mask, iteration);
        }
    }

    private long size(List<Instruction> body) {
        long size = 0;
        for (Instruction instruction : body) {
            long inside = instruction.bodies().stream().mapToLong(this::size).sum();
            long copies = instruction instanceof Instruction.For loop
                    ? divergence.iterations(loop).orElse(1)
                    : 1;
            size += 1 + (copies <= unroll && copies * inside <= unroll ? copies * inside : inside);
        }
        return size;
    }

    private void loop(Term condition, Mask mask, Consumer<Mask> body) {
        if (divergence.of(condition).isUniform()) {
            ir.loopWhile(lanes.first(condition), reports::unlessFailed, _ -> {
                body.accept(mask);
                return lanes.first(condition);
            });
            return;
        }
        ir.loopWhile(mask.and(lanes.all(condition)), active -> ir.reduceLanes("or", active), active -> {
            body.accept(mask.replacedBy(active));
            return mask.replacedBy(active).and(lanes.all(condition));
        });
    }
}
