package dev.hone.node;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Keeps one user's workers from compiling or checking on a core that any of them is timing on. */
final class Cores {
    private static final String ALLOWED = "Cpus_allowed_list:";

    /** In ascending order, so that no two processes wait for each other. */
    private static final List<Integer> CORES =
            allowed().stream().map(Cores::firstSibling).distinct().sorted().toList();

    /** A process can hold a file lock only once, so its own workers take turns. */
    private static final ReentrantLock TURN = new ReentrantLock(true);

    private Cores() {}

    static <T> T shared(Supplier<T> work) {
        return holding(true, work);
    }

    static <T> T alone(Supplier<T> work) {
        return holding(false, work);
    }

    private static <T> T holding(boolean shared, Supplier<T> work) {
        List<CoreLock> held = new ArrayList<>();
        TURN.lock();
        try {
            for (int core : CORES) {
                held.add(CoreLock.acquire(() -> UserDirectory.lock("core-" + core), shared));
            }
            return work.get();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        } finally {
            held.forEach(CoreLock::close);
            TURN.unlock();
        }
    }

    static List<Integer> allowed() {
        try {
            return Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith(ALLOWED))
                    .flatMap(line -> parse(line.substring(ALLOWED.length())).stream())
                    .toList();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Hardware threads of one core disturb each other, so they share a lock. */
    private static int firstSibling(int processor) {
        try {
            return parse(Files.readString(
                            Path.of("/sys/devices/system/cpu/cpu" + processor + "/topology/thread_siblings_list")))
                    .getFirst();
        } catch (IOException _) {
            // Some virtual machines do not tell.
            return processor;
        }
    }

    /** Of a list such as {@code 0-3,8}. */
    static List<Integer> parse(String list) {
        return Splitter.on(',')
                .trimResults()
                .splitToStream(list)
                .map(range -> Splitter.on('-').splitToList(range))
                .flatMap(ends -> IntStream.rangeClosed(
                                Integer.parseInt(ends.getFirst()), Integer.parseInt(ends.getLast()))
                        .boxed())
                .toList();
    }
}
