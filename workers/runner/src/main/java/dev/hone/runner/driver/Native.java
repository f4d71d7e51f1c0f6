package dev.hone.runner.driver;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;

/**
 * A C function. In a signature such as {@code i(pl)}, {@code i} is an int, {@code l} a 64-bit integer and {@code p} a
 * pointer.
 */
public final class Native {
    private static final Linker LINKER = Linker.nativeLinker();

    private final MethodHandle spreader;

    /** Adapting the handle to an array of arguments once keeps a call to a microsecond or so. */
    private Native(MethodHandle handle) {
        spreader = handle.asSpreader(Object[].class, handle.type().parameterCount())
                .asType(MethodType.methodType(Object.class, Object[].class));
    }

    /** Any function of a type. A call takes its address as the first argument. */
    public static Native any(FunctionDescriptor type) {
        return new Native(LINKER.downcallHandle(type));
    }

    static Native at(MemorySegment address, String signature) {
        return new Native(LINKER.downcallHandle(address, type(signature)));
    }

    public static Native libc(String name, String signature) {
        return at(LINKER.defaultLookup().findOrThrow(name), signature);
    }

    public static FunctionDescriptor type(String signature) {
        String parameters = signature.substring(2, signature.length() - 1);
        return FunctionDescriptor.of(
                layout(signature.charAt(0)),
                parameters.chars().mapToObj(Native::layout).toArray(MemoryLayout[]::new));
    }

    private static MemoryLayout layout(int letter) {
        return switch (letter) {
            case 'i' -> ValueLayout.JAVA_INT;
            case 'l' -> ValueLayout.JAVA_LONG;
            default -> ValueLayout.ADDRESS;
        };
    }

    public Object call(Object... arguments) {
        try {
            return spreader.invokeExact(arguments);
        } catch (Throwable impossible) {
            throw new IllegalStateException("C functions throw nothing", impossible);
        }
    }
}
