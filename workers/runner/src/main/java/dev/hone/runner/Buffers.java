package dev.hone.runner;

import dev.hone.model.Code;
import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.ListIterator;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;

/** A kernel's arguments between guard pages, and what each one that it writes holds before a call. */
final class Buffers {

    /** Contents that must be put back before each call. */
    record Restoration(MemorySegment buffer, MemorySegment contents) {}

    private final Signature signature;
    private final InputSet.Placement placement;
    private final IdentityHashMap<Signature.Parameter, GuardedBuffer> buffers = new IdentityHashMap<>();
    private final IdentityHashMap<Signature.Parameter, Elements> borrowed = new IdentityHashMap<>();
    private final List<Restoration> restorations = new ArrayList<>();
    private final List<MemorySegment> unset = new ArrayList<>();

    /** The inputs must last as long as the arena. Those that are only read cannot be written, unless they are to be timed. */
    Buffers(Arena arena, Signature signature, List<Elements> inputs, InputSet.Placement placement) {
        this(arena, signature, inputs, placement, _ -> false);
    }

    /** @param inPlace the inputs that already lie in read-only memory between guard pages, and are not copied unless written */
    Buffers(
            Arena arena,
            Signature signature,
            List<Elements> inputs,
            InputSet.Placement placement,
            IntPredicate inPlace) {
        this.signature = signature;
        this.placement = placement;
        ListIterator<Elements> input = inputs.listIterator();
        for (Signature.Parameter parameter : signature.parameters()) {
            if (parameter.role() == Role.IN && inPlace.test(input.nextIndex())) {
                borrowed.put(parameter, input.next());
                continue;
            }
            GuardedBuffer buffer = new GuardedBuffer(arena, parameter.type(), placement, buffers.size());
            buffers.put(parameter, buffer);
            if (parameter.role() == Role.IN) {
                buffer.memory().copyFrom(input.next().memory());
                if (placement != InputSet.Placement.AMID) {
                    buffer.makeReadOnly();
                }
            } else if (parameter.role() == Role.INOUT) {
                // Native code restores it between timed calls, and cannot read Java's heap.
                MemorySegment contents = input.next().memory();
                restorations.add(new Restoration(
                        buffer.memory(),
                        contents.isNative()
                                ? contents
                                : allocate(arena, parameter.type()).memory().copyFrom(contents)));
            } else if (parameter.fill().isPresent()) {
                Elements filled = allocate(arena, parameter.type());
                filled.fill(parameter.fill().get());
                restorations.add(new Restoration(buffer.memory(), filled.memory()));
            } else {
                unset.add(buffer.memory());
            }
        }
        reset(InputSet.Garbage.NOT_A_NUMBER);
    }

    static Elements allocate(Arena arena, TensorType type) {
        return new Elements(type.element(), arena.allocate(type.bytes(), Code.SCRATCH_ALIGNMENT));
    }

    /** The elements of a buffer that count: a packed copy of its window, or else the buffer itself. */
    static Elements compared(Arena arena, Signature.Parameter parameter, Elements buffer) {
        if (parameter.window().isEmpty()) {
            return buffer;
        }
        Elements packed = allocate(arena, parameter.compared());
        parameter.window().get().gather(buffer, packed);
        return packed;
    }

    Signature signature() {
        return signature;
    }

    InputSet.Placement placement() {
        return placement;
    }

    List<MemorySegment> arguments() {
        return signature.parameters().stream()
                .map(parameter -> elements(parameter).memory())
                .toList();
    }

    Elements elements(Signature.Parameter parameter) {
        GuardedBuffer own = buffers.get(parameter);
        return own != null ? own.elements() : Objects.requireNonNull(borrowed.get(parameter));
    }

    List<Restoration> restorations() {
        return restorations;
    }

    /** From now on, puts back only some parts of a buffer, if it puts back any. They are few enough for any device. */
    void restoreOnly(Signature.Parameter parameter, Changes changes) {
        for (Restoration whole : List.copyOf(restorations)) {
            if (whole.buffer.equals(elements(parameter).memory())) {
                restorations.remove(whole);
                restorations.addAll(changes.parts(whole, GpuRepeater.MAX_RESTORED_PARTS));
            }
        }
    }

    /** Undoes a call. Written buffers that need no contents get garbage. */
    void reset(InputSet.Garbage garbage) {
        restorations.forEach(each -> each.buffer.copyFrom(each.contents));
        unset.forEach(buffer -> buffer.fill(garbage.pattern));
    }

    /** A write just outside a buffer, where no guard page is near enough to stop it. */
    Optional<String> overrun() {
        return signature.having(Role::isWritten).stream()
                .filter(parameter ->
                        !Objects.requireNonNull(buffers.get(parameter)).isIntact())
                .map(parameter -> "it wrote outside " + parameter.name())
                .findFirst();
    }
}
