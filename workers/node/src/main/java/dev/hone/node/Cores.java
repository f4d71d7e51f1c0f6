package dev.hone.node;

import dev.hone.node.toolchain.Cpus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Keeps one user's workers from compiling or checking on a core that any of them is timing on. */
final class Cores {
    /** In ascending order, so that no two processes wait for each other. */
    private static final List<Integer> CORES =
            Cpus.allowed().stream().map(Cores::firstSibling).distinct().sorted().toList();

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

    /** Hardware threads of one core disturb each other, so they share a lock. Some virtual machines do not tell. */
    private static int firstSibling(int processor) {
        List<Integer> siblings = Cpus.listed("cpu" + processor + "/topology/thread_siblings_list");
        return siblings.isEmpty() ? processor : siblings.getFirst();
    }
}
