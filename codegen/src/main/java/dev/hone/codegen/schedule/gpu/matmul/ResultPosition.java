package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.simt.Term;
import java.util.List;

/** A place among the sums: in which part of K, in which matrix of the batch, and where in that. */
record ResultPosition(Term part, List<Term> batch, Term row, Term column) {
    ResultPosition plus(Term rows, Term columns) {
        return new ResultPosition(part, batch, row.plus(rows), column.plus(columns));
    }

    /** Over the loops [batch..., rows, columns]. */
    List<Term> counters() {
        return Stage.Matmul.loops(batch, row, column);
    }
}
