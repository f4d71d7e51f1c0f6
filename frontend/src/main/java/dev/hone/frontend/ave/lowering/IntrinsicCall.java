package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** An {@link Instruction.Call} whose parts are being gathered. Asking for its results emits it. */
final class IntrinsicCall {
    private final SimtBuilder builder;
    private final Intrinsic intrinsic;
    private final Span span;
    private final List<Term> operands = new ArrayList<>();
    private final List<Long> immediates = new ArrayList<>();
    private Optional<Address> address = Optional.empty();

    IntrinsicCall(SimtBuilder builder, Intrinsic intrinsic, Span span) {
        this.builder = builder;
        this.intrinsic = intrinsic;
        this.span = span;
    }

    IntrinsicCall with(List<Term> more) {
        operands.addAll(more);
        return this;
    }

    IntrinsicCall with(Term... more) {
        return with(List.of(more));
    }

    IntrinsicCall immediate(long value) {
        immediates.add(value);
        return this;
    }

    IntrinsicCall at(Address place) {
        address = Optional.of(place);
        return this;
    }

    /** No value, a scalar or a vector, by the count. */
    AveValue giving(int count, ScalarType type) {
        List<Register> results = results(count, type);
        return count == 0
                ? new AveValue.Nothing()
                : count == 1 ? AveValue.Scalar.runtime(type, results.getFirst()) : AveValue.Vector.flat(type, results);
    }

    AveValue givingNothing() {
        return giving(0, ScalarType.I32);
    }

    Register result(ScalarType type) {
        return results(1, type).getFirst();
    }

    private List<Register> results(int count, ScalarType type) {
        List<Register> results = Stream.generate(() -> new Register("result", type.held()))
                .limit(count)
                .toList();
        builder.emit(new Instruction.Call(
                intrinsic, results, List.copyOf(operands), List.copyOf(immediates), address, span));
        return results;
    }
}
