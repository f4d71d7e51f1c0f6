package dev.hone.codegen.controlflow;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.Code;
import dev.hone.model.TensorType;
import java.util.List;

/**
 * A kernel, and what the numbers that it reports at run time mean.
 *
 * @param checks what went wrong when the kernel returns {@code n}, at index {@code n - 1}
 * @param printed the type of the tensor that print statement {@code n} passes to {@code void print(i32 n, void *)}. A
 *     kernel that prints takes that function as a last argument
 */
public record EmittedKernel(Code code, List<Diagnostic> checks, List<TensorType> printed) {}
