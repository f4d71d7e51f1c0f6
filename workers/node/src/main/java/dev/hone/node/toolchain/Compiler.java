package dev.hone.node.toolchain;

import static dev.hone.node.toolchain.Toolchain.with;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import dev.hone.model.CpuCode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Turns MLIR into LLVM IR, assembly and shared libraries. */
@SuppressWarnings("JavaLangClash") // java.lang has had no Compiler since Java 21.
public final class Compiler {
    /** The model that every CPU of the architecture can run. */
    public static final String BASELINE = "generic";

    private static final List<String> LOWER = List.of(
            "mlir-opt",
            "--mlir-disable-threading",
            "--convert-linalg-to-loops",
            "--convert-scf-to-cf",
            "--convert-math-to-llvm",
            "--convert-math-to-libm",
            "--convert-vector-to-llvm",
            "--convert-to-llvm",
            "--reconcile-unrealized-casts",
            "--emit-bytecode");

    private static final List<String> OPTIMIZE = List.of("opt", "-O2", "--disable-loop-unrolling");
    private static final List<String> GENERATE = List.of("llc", "-O3", "--relocation-model=pic");

    /** The soname of the runner's support library, whose thread pool serves every candidate. */
    public static final String SUPPORT = "libhone-support.so";

    private static final String LIBC = """
            aligned_alloc malloc free memmove memset memcmp memmem strcasecmp strrchr sscanf getenv getauxval \
            clock_gettime usleep open read close getpid syscall sched_getaffinity sched_yield dl_iterate_phdr""";

    private static final String LIBPTHREAD = """
            pthread_once pthread_mutex_lock pthread_mutex_unlock pthread_create pthread_join pthread_self pthread_sigmask \
            pthread_attr_init pthread_attr_setstacksize pthread_attr_destroy pthread_setaffinity_np pthread_getcpuclockid \
            pthread_key_create pthread_key_delete pthread_getspecific pthread_setspecific""";

    private static final String LIBM = """
            exp expf exp2 exp2f exp10 exp10f ldexp ldexpf log logf log2 log2f fma fmaf fmax fmaxf fmin fminf fmod fmodf \
            pow powf sqrt sqrtf cbrt cbrtf tanh tanhf erf erff sin sinf cos cosf sincos sincosf \
            floor floorf ceil ceilf trunc truncf rint rintf log1p log1pf expm1 expm1f""";

    /** Libraries in databases of format 7 call the first, and renaming one links it again. */
    private static final String LIBGOMP = """
            GOMP_parallel GOMP_parallel_start GOMP_parallel_end omp_get_thread_num omp_get_num_threads omp_get_max_threads \
            omp_get_thread_limit omp_in_parallel omp_get_proc_bind omp_get_num_places omp_get_place_num_procs \
            omp_get_place_proc_ids""";

    /**
     * What generated code may call. Linking against stubs of these needs no C compiler, and pins no symbol version. Each
     * symbol is listed where glibc 2.17 has it. From 2.34 on, libc defines those of libdl and libpthread, which remain.
     */
    private static final Map<String, String> SYSTEM_SYMBOLS = ImmutableMap.<String, String>builder()
            .put("libc.so.6", LIBC)
            .put("libdl.so.2", "dlopen dlsym")
            .put("libpthread.so.0", LIBPTHREAD)
            .put("libm.so.6", LIBM)
            .put("libgomp.so.1", LIBGOMP)
            .put("libgcc_s.so.1", "__extendhfsf2 __extendhfdf2 __truncsfhf2")
            .put(SUPPORT, CpuCode.PARALLEL_FOR)
            .buildOrThrow();

    /**
     * A symbol with no version binds to its oldest one, and x86-64's oldest memcpy is an SSE2 routine on every CPU. There
     * is only one memmove, which glibc chooses for the CPU.
     */
    private static final String MEMCPY = """
            declare ptr @memmove(ptr, ptr, i64)
            define hidden ptr @memcpy(ptr %to, ptr %from, i64 %size) nounwind {
              %result = tail call ptr @memmove(ptr %to, ptr %from, i64 %size)
              ret ptr %result
            }
            """;

    private final Toolchain toolchain;
    private final Path directory;
    private List<String> system = List.of();

    /** The directory is for the stubs of the system's libraries. */
    public Compiler(Toolchain toolchain, Path directory) {
        this.toolchain = toolchain;
        this.directory = directory;
    }

    public Toolchain toolchain() {
        return toolchain;
    }

    /** Everything about the toolchain that can change the machine code. */
    public static String fingerprint(Toolchain toolchain) {
        return "LLVM " + toolchain.version() + " " + toolchain.triple() + " " + List.of(LOWER, OPTIMIZE, GENERATE);
    }

    public String llvm(String mlir, String model) throws ToolFailure {
        return toolchain.run(mlir, toLlvm(model, "-S"));
    }

    public String assembly(String mlir, String model) throws ToolFailure {
        return generate(mlir, model, "--filetype=asm");
    }

    public void object(String mlir, String model, Path object) throws ToolFailure {
        generate(mlir, model, "--filetype=obj", "-o", object.toString());
    }

    private String generate(String mlir, String model, String... options) throws ToolFailure {
        List<List<String>> commands = new ArrayList<>(toLlvm(model, "-f"));
        commands.add(with(with(GENERATE, "-mcpu=" + model), options));
        return toolchain.run(mlir, commands);
    }

    private List<List<String>> toLlvm(String model, String format) throws ToolFailure {
        return List.of(
                LOWER,
                List.of("mlir-translate", "--mlir-to-llvmir"),
                with(OPTIMIZE, "-mtriple=" + toolchain.triple(model), "-mcpu=" + model, format));
    }

    /** A symbol that nothing defines is an error now, and not when the library is loaded. */
    public void link(List<Path> objects, Path library, String... options) throws ToolFailure {
        List<String> command =
                with(List.of("ld.lld", "-shared", "-z", "defs", "--as-needed", "-o", library.toString()), options);
        objects.forEach(object -> command.add(object.toString()));
        command.addAll(system());
        toolchain.run("", List.of(command));
    }

    /** The linker's arguments that stand for the system's libraries. */
    private synchronized List<String> system() throws ToolFailure {
        if (system.isEmpty()) {
            Path memcpy = new Archiver(toolchain, directory).object(MEMCPY, "memcpy.o");
            List<String> arguments = with(List.of("--no-whole-archive"), "--start-lib", memcpy.toString(), "--end-lib");
            for (Map.Entry<String, String> library : SYSTEM_SYMBOLS.entrySet()) {
                arguments.add(stub(library.getKey(), library.getValue()).toString());
            }
            system = List.copyOf(arguments);
        }
        return system;
    }

    private Path stub(String soname, String functions) throws ToolFailure {
        String symbols = Splitter.on(' ')
                .splitToStream(functions)
                .map(symbol -> "  - { Name: " + symbol + ", Type: Func }\n")
                .collect(joining());
        String description = "--- !ifs-v1\nIfsVersion: 3.0\nSoName: %s\nTarget: %s\nSymbols:\n%s...\n"
                .formatted(soname, toolchain.triple(), symbols);
        Path stub = directory.resolve("stub-" + soname);
        toolchain.run(description, "llvm-ifs", "--input-format=IFS", "--output-elf=" + stub, "-");
        return stub;
    }
}
