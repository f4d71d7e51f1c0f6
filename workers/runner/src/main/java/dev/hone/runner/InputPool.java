package dev.hone.runner;

import dev.hone.model.Elements;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Inputs in read-only memory between guard pages. Each is drawn when it is needed, and kept while there is room. */
final class InputPool {
    /** One input, and where it lies. */
    record Key(InputRecipe recipe, InputSet.Placement placement) {
        private long bytes() {
            return recipe.input().parameter().type().bytes() + GuardedBuffer.PAGE;
        }
    }

    private static final class Entry {
        private final Arena arena = Arena.ofShared();
        private final Elements elements;
        private int users;

        Entry(Key key) {
            Input input = key.recipe.input();
            GuardedBuffer buffer = new GuardedBuffer(arena, input.parameter().type(), key.placement, input.index());
            key.recipe.fill(buffer.elements());
            buffer.makeReadOnly();
            elements = new Elements(input.type(), buffer.memory().asReadOnly());
        }
    }

    /** The one that was used last comes last. */
    private final Map<Key, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

    /**
     * The inputs stay until the arena is closed. Others that no one uses make room first.
     *
     * @param maxBytes what the pool may then hold, if those in use leave any room
     */
    List<Elements> get(Arena user, List<Key> keys, long maxBytes) {
        Set<Key> wanted = Set.copyOf(keys);
        long wantedBytes = wanted.stream().collect(Collectors.summingLong(Key::bytes));
        evict(wanted, maxBytes - wantedBytes);
        return keys.stream()
                .map(key -> {
                    Entry entry = entries.computeIfAbsent(key, Entry::new);
                    entry.users++;
                    MemorySegment.NULL.reinterpret(user, _ -> entry.users--);
                    return entry.elements;
                })
                .toList();
    }

    /** Frees every input that no one uses. */
    void clear() {
        evict(Set.of(), 0);
    }

    private void evict(Set<Key> spared, long maxBytes) {
        long bytes = entries.keySet().stream()
                .filter(key -> !spared.contains(key))
                .mapToLong(Key::bytes)
                .sum();
        for (Iterator<Map.Entry<Key, Entry>> each = entries.entrySet().iterator();
                each.hasNext() && bytes > maxBytes; ) {
            Map.Entry<Key, Entry> oldest = each.next();
            if (oldest.getValue().users == 0 && !spared.contains(oldest.getKey())) {
                bytes -= oldest.getKey().bytes();
                oldest.getValue().arena.close();
                each.remove();
            }
        }
    }
}
