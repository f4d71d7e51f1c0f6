package dev.hone.frontend.source;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Runs the recursive passes on a stack that holds any program within the limits, whatever stack the caller has. */
public final class DeepStack {
    /** Up to 8 KiB for each level of nesting in each inlined call, twice over. Only the pages touched take memory. */
    private static final long BYTES = 128L << 20;

    private DeepStack() {}

    public static <T> T call(Supplier<T> pass) {
        try {
            return CompletableFuture.supplyAsync(
                            pass,
                            task -> Thread.ofPlatform()
                                    .name("hone-frontend")
                                    .daemon()
                                    .stackSize(BYTES)
                                    .start(task))
                    .join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
