package dev.hone.runner;

import dev.hone.model.ElementType;
import dev.hone.model.Library;
import dev.hone.model.Signature;
import dev.hone.runner.driver.Native;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;

/** Calls a library's public function as a C program would. */
final class ExportCall {
    private final List<MemoryLayout> layouts = new ArrayList<>();
    private final List<Object> values = new ArrayList<>();

    /** There is a buffer for each parameter. */
    ExportCall(
            MemorySegment function,
            List<Library.Argument> arguments,
            Signature signature,
            List<MemorySegment> buffers) {
        values.add(function);
        for (Library.Argument argument : arguments) {
            switch (argument) {
                case Library.Argument.Size(long size, ElementType type) ->
                    addScalar(type, MemorySegment.ofArray(new long[] {size}));
                case Library.Argument.Range range -> throw new IllegalArgumentException("a call has no " + range);
                case Library.Argument.Parameter(int index)
                when signature.parameters().get(index).isScalar() ->
                    addScalar(signature.parameters().get(index).type().element(), buffers.get(index));
                case Library.Argument.Parameter(int index) -> add(ValueLayout.ADDRESS, buffers.get(index));
            }
        }
    }

    CallResult run() {
        Native function = Native.any(FunctionDescriptor.of(ValueLayout.JAVA_INT, layouts.toArray(MemoryLayout[]::new)));
        return new CallResult((int) function.call(values.toArray()), List.of());
    }

    CallResult runOn(MemorySegment stream) {
        add(ValueLayout.ADDRESS, stream);
        return run();
    }

    private void addScalar(ElementType type, MemorySegment buffer) {
        ValueLayout layout = switch (type) {
            case BOOL, I8, U8 -> ValueLayout.JAVA_BYTE;
            case I16, U16, F16, BF16 -> ValueLayout.JAVA_SHORT;
            case I32, U32 -> ValueLayout.JAVA_INT;
            case I64, U64 -> ValueLayout.JAVA_LONG;
            case F32 -> ValueLayout.JAVA_FLOAT;
            case F64 -> ValueLayout.JAVA_DOUBLE;
        };
        add(layout, layout.varHandle().get(buffer, 0L));
    }

    private void add(MemoryLayout layout, Object value) {
        layouts.add(layout);
        values.add(value);
    }
}
