package dev.hone.tuner.program;

import dev.hone.model.Tensor;

/** Takes what a running kernel prints. */
public interface Printer {
    void tensor(Tensor tensor);

    void text(String text);
}
