package dev.hone.frontend.simt.pass;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.common.graph.Traverser;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Which registers and memories each register and memory takes its contents from, in any order of execution. */
public final class DataDependences {
    /** Keyed by registers and memories alike. */
    private final SetMultimap<Object, Object> sources = HashMultimap.create();

    public DataDependences(List<Instruction> body) {
        body.stream().flatMap(Instruction::withNested).forEach(this::add);
    }

    /** The registers that the terms read, and every register and memory that those take their contents from. */
    public Set<Object> behind(Stream<Term> terms) {
        List<Register> read = terms.flatMap(Term::registers).toList();
        return Sets.newHashSet(Traverser.forGraph(sources::get).breadthFirst(read));
    }

    private void add(Instruction instruction) {
        switch (instruction) {
            case Instruction.Declare(Register register, Term value) -> add(register, List.of(value));
            case Instruction.Assign(Register register, Term value) -> add(register, List.of(value));
            case Instruction.Store store -> add(store.address().memory(), store.values());
            case Instruction.Call call -> call.results().forEach(result -> add(result, call.operands()));
            case Instruction.Load load ->
                load.results()
                        .forEach(result -> sources.put(result, load.address().memory()));
            case Instruction.If _,
                    Instruction.For _,
                    Instruction.While _,
                    Instruction.Barrier _,
                    Instruction.Print _,
                    Instruction.Publish _,
                    Instruction.Fail _ -> {}
        }
    }

    private void add(Object target, List<Term> values) {
        values.stream().flatMap(Term::registers).forEach(sources.get(target)::add);
    }
}
