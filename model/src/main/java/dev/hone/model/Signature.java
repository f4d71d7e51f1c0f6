package dev.hone.model;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/** The tensors that a kernel reads and writes. */
public record Signature(List<TensorType> inputs, List<TensorType> outputs) implements Serializable {
    /** In the order of the kernel's arguments. */
    public List<TensorType> all() {
        return Stream.concat(inputs.stream(), outputs.stream()).toList();
    }

    public long bytes() {
        return all().stream().mapToLong(TensorType::bytes).sum();
    }

    public String outputName(int index) {
        return outputs.size() == 1 ? "result" : "result" + index;
    }
}
