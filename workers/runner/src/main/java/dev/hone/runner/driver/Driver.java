package dev.hone.runner.driver;

import dev.hone.model.DriverFunction;
import dev.hone.model.Gpu;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** A vendor's library. No call's status goes unchecked. */
final class Driver {
    private static final int TEXT_BYTES = 256;

    private final Gpu.Vendor vendor;
    private final SymbolLookup library;
    private final Map<DriverFunction, Native> bound = new EnumMap<>(DriverFunction.class);

    Driver(Gpu.Vendor vendor) {
        this.vendor = vendor;
        library = load(vendor.libraries());
        call(DriverFunction.INITIALIZE, 0);
    }

    private static SymbolLookup load(List<String> names) {
        for (String name : names) {
            try {
                return SymbolLookup.libraryLookup(name, Arena.global());
            } catch (IllegalArgumentException _) {
                // The next name may be there.
            }
        }
        throw new DriverException(String.join(" or ", names)
                + " cannot be loaded; install the driver, or add its folder to LD_LIBRARY_PATH");
    }

    Gpu.Vendor vendor() {
        return vendor;
    }

    boolean has(DriverFunction function) {
        return function.existsFor(vendor);
    }

    int value(Constant constant) {
        return constant.value(vendor);
    }

    void call(DriverFunction function, Object... arguments) {
        int status = (int) bound.computeIfAbsent(function, _ -> bind(function.symbol(vendor), function.signature()))
                .call(arguments);
        if (status != 0) {
            throw new DriverException(function.symbol(vendor) + " gave " + errorName(status), status);
        }
    }

    /** Of a function whose first parameter points to its result. Likewise the next three. */
    int readInt(DriverFunction function, Object... rest) {
        return read(function, Integer.BYTES, rest).get(ValueLayout.JAVA_INT_UNALIGNED, 0);
    }

    long readLong(DriverFunction function, Object... rest) {
        return read(function, Long.BYTES, rest).get(ValueLayout.JAVA_LONG_UNALIGNED, 0);
    }

    String readText(DriverFunction function, int device) {
        return read(function, TEXT_BYTES, TEXT_BYTES - 1, device).getString(0).strip();
    }

    MemorySegment read(DriverFunction function, int bytes, Object... rest) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment result = arena.allocate(bytes, Long.BYTES);
            List<Object> arguments = new ArrayList<>(List.of(rest));
            arguments.addFirst(result);
            call(function, arguments.toArray());
            return MemorySegment.ofArray(result.toArray(ValueLayout.JAVA_BYTE));
        }
    }

    private String errorName(int status) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = switch (vendor) {
                case CUDA -> {
                    MemorySegment cell = arena.allocate(ValueLayout.ADDRESS);
                    yield (int) bind("cuGetErrorName", "i(ip)").call(status, cell) == 0
                            ? cell.get(ValueLayout.ADDRESS, 0)
                            : MemorySegment.NULL;
                }
                case HIP -> (MemorySegment) bind("hipGetErrorName", "p(i)").call(status);
            };
            return name.address() == 0
                    ? "error " + status
                    : name.reinterpret(TEXT_BYTES).getString(0);
        }
    }

    private Native bind(String symbol, String signature) {
        MemorySegment address = library.find(symbol)
                .orElseThrow(() -> new DriverException("the driver lacks " + symbol + ", so it is too old"));
        return Native.at(address, signature);
    }
}
