package dev.hone.runner;

import dev.hone.model.Cache;
import dev.hone.model.Checked;
import dev.hone.model.Library;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * The runner's main program. It reads serialized requests from standard input and writes replies to standard output.
 * Its one argument is the support library.
 */
public final class Runner {
    private final SymbolLookup support;
    private final ObjectOutputStream replies;
    private final Map<Fixture, Checker> checkers = new HashMap<>();
    private Kernels kernels;

    private Runner(SymbolLookup support, ObjectOutputStream replies) {
        this.support = support;
        this.replies = replies;
        kernels = new Kernels(support);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
        Thread.ofPlatform().daemon().start(() -> listen(requests));
        // This also keeps libgomp loaded. Its threads outlive any kernel, so it must never go with one.
        SymbolLookup support = SymbolLookup.libraryLookup(Path.of(arguments[0]), Arena.global());
        Runner runner = new Runner(
                support, new ObjectOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out))));
        runner.send(new Reply.Ready());
        while (true) {
            runner.send(runner.answer(requests.take()));
        }
    }

    /** Input ends when the parent does, however it goes. The runner then ends too, even in the middle of a kernel. */
    @SuppressWarnings("BanSerializableRead") // The only writer is the parent process.
    private static void listen(BlockingQueue<Request> requests) {
        try (ObjectInputStream input = RequestStreams.reading(System.in)) {
            while (true) {
                requests.add((Request) input.readObject());
            }
        } catch (IOException | ClassNotFoundException | OutOfMemoryError _) {
            Runtime.getRuntime().halt(0);
        }
    }

    private Reply answer(Request request) {
        try (Arena arena = Arena.ofConfined()) {
            return switch (request) {
                case Request.Prepare prepare -> new Preparation(kernels, prepare, arena).run();
                case Request.Check(Fixture fixture, Entry entry, List<Checked.Fault> faults) -> {
                    Checker checker = checker(fixture);
                    yield checker.check(
                            () -> kernels.call(entry, checker.buffers().arguments(), fixture.set().garbage), faults);
                }
                case Request.FindOverflow(Fixture fixture, Entry entry) -> {
                    Checker checker = checker(fixture);
                    yield new Reply.Overflow(checker.overflows(
                            () -> kernels.call(entry, checker.buffers().arguments(), fixture.set().garbage)));
                }
                case Request.CheckExport(
                        Fixture fixture,
                        String library,
                        String function,
                        List<Library.Argument> arguments) -> {
                    Checker checker = checker(fixture);
                    MemorySegment address = kernels.find(library, function);
                    yield checker.check(
                            new ExportCall(
                                    address,
                                    arguments,
                                    fixture.signature(),
                                    checker.buffers().arguments())::run,
                            List.of());
                }
                case Request.Time(
                        Fixture fixture,
                        List<Entry> entries,
                        Duration time,
                        Request.Contest contest,
                        Cache cache) -> {
                    Repeater repeater =
                            kernels.repeater(arena, entries, checker(fixture).timed(), cache);
                    yield new Reply.Timed(new Timer(repeater.kernels(), repeater::untimedNanos, time, contest).run());
                }
                case Request.Run run -> new SingleRun(run, this::send).run(kernels);
                case Request.Unload _ -> unload();
            };
        } catch (IOException
                | ReflectiveOperationException
                | RuntimeException
                | OutOfMemoryError
                | InternalError error) {
            return new Reply.Broken(error.toString());
        }
    }

    private Checker checker(Fixture fixture) throws IOException {
        Checker checker = checkers.get(fixture);
        if (checker == null) {
            // A set may have many rounds, of which one at a time stays in memory.
            for (Fixture other : List.copyOf(checkers.keySet())) {
                if (other.set() == fixture.set()) {
                    Objects.requireNonNull(checkers.remove(other)).close();
                }
            }
            checker = new Checker(fixture);
            checkers.put(fixture, checker);
        }
        return checker;
    }

    private Reply unload() {
        checkers.values().forEach(Checker::close);
        checkers.clear();
        kernels.close();
        kernels = new Kernels(support);
        return new Reply.Ready();
    }

    private void send(Reply reply) {
        try {
            replies.writeObject(reply);
            replies.reset();
            replies.flush();
        } catch (IOException _) {
            Runtime.getRuntime().halt(0);
        }
    }
}
