package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;

import com.google.common.collect.Streams;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.stream.Stream;

/** The registers in which products are added up. */
final class MatmulAccumulators {
    private MatmulAccumulators() {}

    /** At least a word. Integers wrap, so narrow ones can be cut down at the end. */
    static ElementType typeFor(ElementType element) {
        return element.bytes() >= Integer.BYTES ? element : element.isFloat() ? F32 : I32;
    }

    /** Calls a matrix intrinsic, whose last operands and results are the sums. */
    static void addProducts(
            KernelBuilder kernel, Intrinsic intrinsic, List<Register> sums, List<Term> first, List<Term> second) {
        List<Term> operands =
                Stream.of(first, second, sums).<Term>flatMap(List::stream).toList();
        List<Register> results = Stream.generate(() -> new Register("sum", F32))
                .limit(sums.size())
                .toList();
        kernel.call(intrinsic, results, operands, List.of());
        Streams.forEachPair(sums.stream(), results.stream(), kernel::assign);
    }
}
