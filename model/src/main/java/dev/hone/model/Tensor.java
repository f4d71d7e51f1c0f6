package dev.hone.model;

import java.io.Serializable;
import java.lang.foreign.MemorySegment;

/** A tensor's contents, row-major and little-endian. The array is shared, and nobody writes to it once it is filled. */
@SuppressWarnings("ArrayRecordComponent") // Tensors are too large to copy, and are never compared as records.
public record Tensor(TensorType type, byte[] bytes) implements Serializable {
    public Elements elements() {
        return new Elements(type.element(), MemorySegment.ofArray(bytes));
    }
}
