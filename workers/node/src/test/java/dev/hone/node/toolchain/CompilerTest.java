package dev.hone.node.toolchain;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a linked library asks of the system, which must be what glibc 2.17 gives. */
class CompilerTest {
    private static final Toolchain TOOLCHAIN = Toolchain.find(System.getenv());

    /** The pool's calls into glibc. Look a new one up in glibc 2.17 before adding it. */
    private static final String IN_GLIBC_2_17 = """
            aligned_alloc clock_gettime close dl_iterate_phdr free getenv getpid memcmp memmem memmove memset open \
            pthread_attr_destroy pthread_attr_init pthread_attr_setstacksize pthread_create pthread_getcpuclockid \
            pthread_getspecific pthread_join pthread_key_create pthread_key_delete pthread_once pthread_self \
            pthread_setaffinity_np pthread_setspecific pthread_sigmask read sched_getaffinity sched_yield sscanf \
            strcasecmp strrchr syscall usleep""";

    @TempDir
    static Path stubs;

    @TempDir
    Path directory;

    private static Compiler compiler;

    @BeforeAll
    static void createCompiler() {
        compiler = new Compiler(TOOLCHAIN, stubs);
    }

    @ParameterizedTest
    @CsvSource({
        "dlopen, libdl.so.2",
        "dlsym, libdl.so.2",
        "pthread_once, libpthread.so.0",
        "pthread_mutex_lock, libpthread.so.0",
        "pthread_create, libpthread.so.0",
        "malloc, libc.so.6",
        "expf, libm.so.6"
    })
    void aLibraryNeedsOnlyTheFileThatHasItsFunctionInAnOldGlibc(String function, String file) throws Exception {
        Path library = link("declare void @%s()\n@address = global ptr @%s".formatted(function, function));
        assertThat(needed(library)).containsExactly(file);
    }

    @Test
    void theThreadPoolCallsNothingThatAnOldGlibcLacks() throws Exception {
        Path library = link(ThreadPool.llvm(TOOLCHAIN.triple()));
        assertThat(needed(library)).containsExactlyInAnyOrder("libc.so.6", "libpthread.so.0", "libgomp.so.1");
        assertThat(undefined(library))
                .filteredOn(symbol -> !symbol.matches("(GOMP|omp)_.*"))
                .contains("pthread_create")
                .isSubsetOf(IN_GLIBC_2_17.split(" "));
    }

    @Test
    @SuppressWarnings("restricted")
    void aCopyGoesToMemmoveWhichHasNoSlowOldVersion() throws Throwable {
        Path library = link("""
                define void @copy(ptr %to, ptr %from, i64 %size) {
                  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
                  ret void
                }
                """);
        assertThat(undefined(library)).containsExactly("memmove");
        assertThat(describe(library)).as("the program keeps its own").doesNotContain("memcpy");
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment to = arena.allocateFrom("----------");
            Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup(library, arena).findOrThrow("copy"),
                            FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.ADDRESS, ValueLayout.JAVA_LONG))
                    .invoke(to, arena.allocateFrom("0123456789"), 7L);
            assertThat(to.getString(0)).isEqualTo("0123456---");
        }
    }

    private Path link(String llvm) throws ToolFailure {
        Path library = directory.resolve("library.so");
        compiler.link(
                List.of(new Archiver(TOOLCHAIN, directory).object(llvm, "library.o")), library, "--whole-archive");
        return library;
    }

    private static List<String> needed(Path library) throws ToolFailure {
        return matches("(?m)^  - (lib\\S+)$", library);
    }

    private static List<String> undefined(Path library) throws ToolFailure {
        return matches("Name: (\\w+),.*Undefined: true", library);
    }

    private static List<String> matches(String pattern, Path library) throws ToolFailure {
        return Pattern.compile(pattern)
                .matcher(describe(library))
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private static String describe(Path library) throws ToolFailure {
        return TOOLCHAIN.run("", List.of(List.of("llvm-ifs", "--output-ifs=-", library.toString())));
    }
}
