package dev.hone.runner;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;

/** Calls C functions. */
final class Native {
    private static final Linker LINKER = Linker.nativeLinker();

    private Native() {}

    /** A handle whose first argument is the function's address. */
    static MethodHandle handle(MemoryLayout result, MemoryLayout... parameters) {
        return LINKER.downcallHandle(FunctionDescriptor.of(result, parameters));
    }

    static MethodHandle libc(String name, MemoryLayout result, MemoryLayout... parameters) {
        return handle(result, parameters).bindTo(LINKER.defaultLookup().findOrThrow(name));
    }

    static Object call(MethodHandle function, Object... arguments) {
        try {
            return function.invokeWithArguments(arguments);
        } catch (Throwable impossible) {
            throw new IllegalStateException("C functions throw nothing", impossible);
        }
    }
}
