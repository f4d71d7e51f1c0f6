package dev.hone.codegen.mlir;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.hone.model.CpuCode;
import dev.hone.model.CpuDevice;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;

/** The top-level operations of one kernel or dispatcher. */
public final class MlirModule {
    /** Who may call a function, and what it may assume. */
    public enum Linkage {
        PUBLIC,
        INTERNAL,
        /** Internal, and what it writes through one pointer parameter it reaches through no other. */
        INTERNAL_DISJOINT,
        /** Like the last, and never inlined. */
        APART
    }

    /** Holds the place of a kernel's entry, which {@link CpuCode} leaves unnamed. It is no character of MLIR's. */
    public static final String ENTRY = "\0";

    /** LLVM takes far more than twice as long over twice the loops in one function, so only this many steps are inlined. */
    private static final int MAX_INLINED_STEPS = 48;

    private final String prefix;
    private final boolean forGpu;
    private final Set<CpuCode.External> externals = new LinkedHashSet<>();
    private final StringBuilder definitions = new StringBuilder();
    private final Map<String, String> stepsByText = new HashMap<>();
    private int symbols;
    private int steps;
    private int maskedBits = Byte.SIZE;

    /** Every symbol that the module invents starts with the prefix, which for a CPU kernel is {@link #ENTRY}. */
    public MlirModule(String prefix) {
        this(prefix, false);
    }

    MlirModule(String prefix, boolean forGpu) {
        this.prefix = prefix;
        this.forGpu = forGpu;
    }

    public boolean isForGpu() {
        return forGpu;
    }

    /** Tells the code that follows which CPU it is for. AVX-512 masks any element, AVX those of 32 bits or more, and NEON none. */
    public void useMasksOf(CpuDevice device) {
        if (masksBytes(device)) {
            maskedBits = Byte.SIZE;
        } else {
            maskedBits = device.vectorBits() >= 256 ? Integer.SIZE : Integer.MAX_VALUE;
        }
    }

    public static boolean masksBytes(CpuDevice device) {
        return device.vectorBits() == 512 && device.has(CpuDevice.Feature.AVX512);
    }

    /** Whether one instruction loads or stores such elements under a mask. */
    boolean masks(Type element) {
        return element.bits() >= maskedBits;
    }

    public String newSymbol(String role) {
        return prefix + "_" + role + symbols++;
    }

    public void procedure(String name, Linkage linkage, List<Type> parameters, BiConsumer<Ir, List<Ssa>> body) {
        define(name, linkage, procedureText(linkage, parameters, body));
    }

    /** Defines a procedure with disjoint pointers for one step of a kernel, and returns its symbol. Equal steps share one. */
    public String step(List<Type> parameters, BiConsumer<Ir, List<Ssa>> body) {
        Linkage linkage = steps++ < MAX_INLINED_STEPS ? Linkage.INTERNAL_DISJOINT : Linkage.APART;
        return stepsByText.computeIfAbsent(procedureText(linkage, parameters, body), text -> {
            String name = newSymbol("step");
            define(name, linkage, text);
            return name;
        });
    }

    public void function(String name, Linkage linkage, List<Type> parameters, BiFunction<Ir, List<Ssa>, Ssa> body) {
        define(name, linkage, functionText(linkage, parameters, (ir, arguments) -> List.of(body.apply(ir, arguments))));
    }

    private void define(String name, Linkage linkage, String text) {
        definitions.append("llvm.func %s@%s%s".formatted(linkage == Linkage.PUBLIC ? "" : "internal ", name, text));
    }

    private String procedureText(Linkage linkage, List<Type> parameters, BiConsumer<Ir, List<Ssa>> body) {
        return functionText(linkage, parameters, (ir, arguments) -> {
            body.accept(ir, arguments);
            return List.of();
        });
    }

    /** All of a function that follows its name. */
    private String functionText(Linkage linkage, List<Type> parameters, BiFunction<Ir, List<Ssa>, List<Ssa>> body) {
        Ir ir = new Ir(this);
        List<Ssa> arguments = parameters.stream().map(ir::fresh).toList();
        List<Ssa> results = body.apply(ir, arguments);
        ir.terminate("llvm.return", results);
        boolean disjoint = linkage == Linkage.INTERNAL_DISJOINT || linkage == Linkage.APART;
        String list = arguments.stream()
                .map(argument -> argument + ": " + argument.type()
                        + (disjoint && argument.type().equals(Type.POINTER) ? " {llvm.noalias}" : ""))
                .collect(joining(", "));
        return "(%s)%s%s {\n%s}\n"
                .formatted(list, arrow(results), linkage == Linkage.APART ? " attributes {no_inline}" : "", ir.text());
    }

    /** Defines a read-only array, and returns its symbol. */
    public String table(Type element, List<? extends Number> values) {
        String name = newSymbol("table");
        String literals = values.stream().map(element::literal).collect(joining(", "));
        String size = values.size() + " x " + element;
        definitions.append("llvm.mlir.global internal constant @%s(dense<[%s]> : tensor<%s>) : !llvm.array<%s>\n"
                .formatted(name, literals, size, size));
        return name;
    }

    /** Has a procedure of no parameters run when the library is unloaded. */
    public void atUnload(String procedure) {
        definitions.append("llvm.mlir.global_dtors dtors = [@%s], priorities = [65535 : i32], data = [#llvm.zero]\n"
                .formatted(procedure));
    }

    void declare(String name, List<Ssa> arguments, List<Ssa> results) {
        declare(name, "llvm.func @%s(%s)%s\n".formatted(name, Ssa.types(arguments), arrow(results)));
    }

    /** Adds a symbol that is defined elsewhere, unless it is there. */
    void declare(String symbol, String declaration) {
        externals.add(new CpuCode.External(symbol, declaration));
    }

    void define(String global) {
        definitions.append(global);
    }

    private static String arrow(List<Ssa> results) {
        return results.isEmpty() ? "" : " -> " + Ssa.types(results);
    }

    public String text() {
        return externals.stream().map(CpuCode.External::declaration).collect(joining()) + definitions;
    }

    /** Of a module whose prefix is {@link #ENTRY}. */
    public CpuCode code(long scratchBytes) {
        return new CpuCode(List.copyOf(externals), Splitter.on(ENTRY).splitToList(definitions), scratchBytes);
    }
}
