package dev.hone.codegen.controlflow;

import com.google.common.collect.Streams;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Emits one block, giving each value a buffer for as long as it is needed. Values never change, but one that is read
 * for the last time passes its buffer on to its update, so {@code t[i] = v} in a loop copies no more than {@code v}.
 */
public final class BlockEmitter<B> {
    private final Backend<B> backend;
    private final Block block;
    private final Lifetimes lifetimes;

    /** The values whose buffers this block may overwrite. */
    private final Set<Value> owned;

    /** The buffers that this block must release. */
    private final Set<B> allocated = new LinkedHashSet<>();

    /** For a result that is written over a parameter, that parameter's buffer. */
    private final Map<Value, B> homes = new HashMap<>();

    private int position;

    private BlockEmitter(Backend<B> backend, Block block, Set<Value> handedDown) {
        this.backend = backend;
        this.block = block;
        lifetimes = new Lifetimes(block, backend);
        owned = new HashSet<>(handedDown);
    }

    /**
     * Emits a function's body. The values in {@code outputs} are computed straight into those buffers. A parameter that
     * a result is written over passes its buffer on as any other value does, and the result is copied there only if it
     * ends up elsewhere.
     */
    public static <B> void emit(Backend<B> backend, Graph graph, Map<Value, B> outputs) {
        List<Value> overwritten =
                graph.inPlace().stream().map(Graph.Parameter::value).toList();
        List<B> destinations = overwritten.stream().map(backend::buffer).toList();
        List<Value> results = graph.inOutputOrder(graph.body().results()).subList(0, overwritten.size());
        BlockEmitter<B> emitter = new BlockEmitter<>(backend, graph.body(), Set.copyOf(overwritten));
        Streams.forEachPair(results.stream(), destinations.stream(), emitter.homes::put);
        backend.mark(Section.Boundary.START);
        emitter.emitInto(outputs);
        emitter.yieldTo(results, destinations);
        backend.mark(Section.Boundary.END);
    }

    private void emitInto(Map<Value, B> outputs) {
        for (position = 0; position < block.steps().size(); position++) {
            Step step = block.steps().get(position);
            switch (step) {
                case Step.Define define -> define(define, outputs.get(define.result()));
                case Step.Branch branch -> branch(branch);
                case Step.Loop loop -> loop(loop);
                case Step.Check check -> backend.check(check);
                case Step.Print print -> backend.print(print);
            }
            if (!step.blocks().isEmpty()) {
                backend.mark(new Section.Control(step));
            }
            lifetimes.reads(step).forEach(this::releaseIfDead);
            step.results().forEach(this::releaseIfDead);
        }
    }

    private void define(Step.Define step, @Nullable B output) {
        Value result = step.result();
        if (output != null) {
            compute(step, output);
            backend.place(result, output);
            return;
        }
        Optional<B> table = backend.table(step);
        if (table.isPresent()) {
            backend.place(result, table.get());
        } else {
            B buffer = step.operation() instanceof Operation.Insert insert && isSpare(insert.target(), step)
                    ? takeOver(insert.target())
                    : vacantHome(step).orElseGet(() -> allocate(result));
            compute(step, buffer);
            own(result, buffer);
        }
    }

    /** Where a result must end up, if its step can do without what lies there, and no later step needs that. */
    private Optional<B> vacantHome(Step.Define step) {
        return Optional.ofNullable(homes.get(step.result()))
                .filter(home -> owned.stream()
                        .filter(value -> backend.buffer(value).equals(home))
                        .allMatch(value -> diesHere(value)
                                && (!backend.reads(step).contains(value) || backend.canOverwrite(step, value))));
    }

    private void compute(Step.Define step, B output) {
        if (step.operation() instanceof Operation.Insert insert
                && !backend.buffer(insert.target()).equals(output)) {
            copy(backend.buffer(insert.target()), output, new Section.Copy(insert.target(), step.result()));
        }
        backend.compute(step, output);
        backend.mark(new Section.Compute(step));
    }

    private void copy(B from, B to, Section.Copy section) {
        backend.copy(from, to);
        backend.mark(section);
    }

    private void branch(Step.Branch branch) {
        Backend.Arms arms = backend.enter(branch);
        Set<Value> handedDown = new HashSet<>();
        List<B> destinations = new ArrayList<>();
        for (int index = 0; index < branch.results().size(); index++) {
            Optional<Value> origin = Lifetimes.origins(branch, index).stream()
                    .filter(this::diesHere)
                    .findFirst();
            origin.ifPresent(handedDown::add);
            destinations.add(
                    origin.isPresent()
                            ? takeOver(origin.get())
                            : allocate(branch.results().get(index)));
        }
        arms.emit(
                () -> nested(branch.whenTrue(), handedDown, destinations),
                () -> nested(branch.whenFalse(), handedDown, destinations));
        Streams.forEachPair(branch.results().stream(), destinations.stream(), this::own);
    }

    private void loop(Step.Loop loop) {
        Backend.Iterations<B> iterations = backend.enter(loop);
        List<B> state = new ArrayList<>();
        for (int index = 0; index < loop.initial().size(); index++) {
            Value initial = loop.initial().get(index);
            if (isSpare(initial, loop)) {
                state.add(takeOver(initial));
            } else {
                state.add(allocate(initial));
                copy(
                        backend.buffer(initial),
                        state.getLast(),
                        new Section.Copy(initial, loop.results().get(index)));
            }
            backend.place(loop.carried().get(index), state.getLast());
        }
        B counter = backend.allocate(loop.index());
        backend.place(loop.index(), counter);
        iterations.emit(counter, () -> nested(loop.body(), Set.copyOf(loop.carried()), state));
        backend.release(counter);
        Streams.forEachPair(loop.results().stream(), state.stream(), this::own);
    }

    private void nested(Block inner, Set<Value> handedDown, List<B> destinations) {
        BlockEmitter<B> emitter = new BlockEmitter<>(backend, inner, handedDown);
        emitter.emitInto(Map.of());
        emitter.yieldTo(inner.results(), destinations);
        emitter.allocated.forEach(backend::release);
    }

    /** Copies all results as if at once: one that lies in another's destination is set aside first. */
    private void yieldTo(List<Value> results, List<B> destinations) {
        List<B> sources = new ArrayList<>();
        for (Value result : results) {
            B source = backend.buffer(result);
            if (destinations.contains(source) && destinations.indexOf(source) != sources.size()) {
                B aside = allocate(result);
                copy(source, aside, new Section.Copy(result, result));
                source = aside;
            }
            sources.add(source);
        }
        for (int index = 0; index < sources.size(); index++) {
            if (!sources.get(index).equals(destinations.get(index))) {
                Value result = results.get(index);
                copy(sources.get(index), destinations.get(index), new Section.Copy(result, result));
            }
        }
    }

    private boolean diesHere(Value value) {
        return owned.contains(value) && !lifetimes.isNeededAfter(value, position);
    }

    /** Whether a step may overwrite a value: it has no later reader, and the step reads it in one role only. */
    private boolean isSpare(Value value, Step step) {
        return diesHere(value) && Collections.frequency(lifetimes.reads(step), value) == 1;
    }

    private B takeOver(Value value) {
        owned.remove(value);
        return backend.buffer(value);
    }

    private B allocate(Value value) {
        B buffer = backend.allocate(value);
        allocated.add(buffer);
        return buffer;
    }

    private void own(Value value, B buffer) {
        backend.place(value, buffer);
        owned.add(value);
    }

    private void releaseIfDead(Value value) {
        if (diesHere(value)) {
            B buffer = takeOver(value);
            if (allocated.remove(buffer)) {
                backend.release(buffer);
            }
        }
    }
}
