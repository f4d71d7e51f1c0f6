package dev.hone.runner;

import dev.hone.model.Cache;
import dev.hone.model.Elements;
import dev.hone.model.Gpu;
import dev.hone.model.StageTimes;
import dev.hone.runner.driver.Card;
import dev.hone.runner.driver.DriverException;
import dev.hone.runner.driver.KernelFault;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The runner's main program. It reads serialized requests from standard input and writes replies to standard output.
 * Its one argument is the support library.
 */
public final class Runner {
    private final SymbolLookup support;
    private final ObjectOutputStream replies;
    private final Affinity unbound;
    private final FixtureCache fixtures = new FixtureCache();
    private HostKernels hostKernels;
    private @Nullable GpuKernels gpu;

    private Runner(SymbolLookup support, Affinity unbound, ObjectOutputStream replies) {
        this.unbound = unbound;
        this.support = support;
        this.replies = replies;
        hostKernels = new HostKernels(support, this::send);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
        Thread.ofPlatform().daemon().start(() -> listen(requests));
        // Loading libgomp binds this thread to one core. The common pool counts its cores when it is first used.
        Affinity unbound = Affinity.current();
        ForkJoinPool.commonPool();
        // This also keeps libgomp loaded. Its threads outlive any kernel, so it must never go with one.
        SymbolLookup support = SymbolLookup.libraryLookup(Path.of(arguments[0]), Arena.global());
        Runner runner =
                new Runner(support, unbound, new ObjectOutputStream(new BufferedOutputStream(new StandardOutput())));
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
        try {
            return switch (request) {
                case Request.Survey(Gpu.Vendor vendor) -> survey(vendor);
                case Request.Open(Card card) -> {
                    gpu = new GpuKernels(card);
                    yield new Reply.Opened(gpu.memory());
                }
                case Request.SmokeTest test -> new Reply.SmokeTested(new SmokeTest(test).run());
                case Request.Load(CompiledKernel.OnGpu kernel) ->
                    new Reply.Loaded(gpu().load(kernel).usage());
                case Request.Prepare prepare -> prepare(prepare);
                case Request.Check(Fixture fixture, CompiledKernel kernel) -> check(fixture, kernel);
                case Request.CheckBlocks blocks -> check(blocks);
                case Request.FindIgnored ignored -> find(ignored);
                case Request.CheckExport export -> check(export);
                case Request.Time time -> time(time);
                case Request.Run run -> new SingleRun(run, this::send).run(hostKernels, this::gpu);
                case Request.TimeStages stages -> timeStages(stages);
                case Request.RunTimed run -> timeStages(run);
                case Request.Release _ -> release();
                case Request.Unload _ -> unload();
            };
        } catch (KernelFault fault) {
            return new Reply.Failed(fault.failure());
        } catch (DriverException | OutOfMemoryError error) {
            return new Reply.Broken(String.valueOf(error.getMessage()));
        } catch (IOException | ReflectiveOperationException | RuntimeException | InternalError error) {
            return new Reply.Broken(error.toString());
        }
    }

    private static Reply survey(Gpu.Vendor vendor) {
        try {
            return new Reply.Surveyed(Card.survey(vendor), "the driver finds none");
        } catch (DriverException error) {
            return new Reply.Surveyed(List.of(), String.valueOf(error.getMessage()));
        }
    }

    private Reply prepare(Request.Prepare request) throws IOException {
        send(new Reply.Progress(false));
        Affinity bound = Affinity.current();
        unbound.apply();
        try (Arena arena = Arena.ofShared();
                FixtureWriter writer = new FixtureWriter(hostKernels, fixtures, request, arena)) {
            return writer.run();
        } finally {
            bound.apply();
        }
    }

    private GpuKernels gpu() {
        return Objects.requireNonNull(gpu, "no GPU is open");
    }

    private Reply check(Fixture fixture, CompiledKernel kernel) throws IOException {
        Checker checker = fixtures.checker(fixture);
        return checker.check(() -> kernel instanceof CompiledKernel.OnGpu launches
                ? gpu().call(launches, checker.buffers(), fixture.set().garbage)
                : hostKernels.call(kernel, checker.buffers().arguments(), fixture.set().garbage));
    }

    private Reply check(Request.CheckExport export) throws IOException {
        Checker checker = fixtures.checker(export.fixture());
        MemorySegment address = hostKernels.find(export.library(), export.function());
        Function<List<MemorySegment>, ExportCall> call = buffers ->
                new ExportCall(address, export.arguments(), export.fixture().signature(), buffers);
        return checker.check(() -> gpu == null
                ? call.apply(checker.buffers().arguments()).run()
                : gpu.call((buffers, stream) -> call.apply(buffers).runOn(stream), checker.buffers()));
    }

    private Reply check(Request.CheckBlocks request) throws IOException {
        Checker checker = fixtures.checker(request.fixture());
        try (Arena arena = Arena.ofConfined()) {
            return checker.check(
                    new CheckedRun(arena, hostKernels, request.kernel(), checker.buffers(), request.blocks(), 0),
                    request.faults(),
                    request.budget());
        }
    }

    private Reply find(Request.FindIgnored request) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Fixture fixture = request.fixture();
            Buffers buffers = new Buffers(arena, fixture.signature(), inputs(arena, fixture), InputSet.Placement.AMID);
            Repeater repeater = hostKernels.repeater(arena, List.of(request.kernel()), buffers, List.of(), Cache.WARM);
            return new Reply.Ignored(
                    new Sensitivity(arena, buffers, repeater.kernels().getFirst())
                            .find(request.problem(), request.budget()));
        }
    }

    /** Once a GPU is open, only code for it can be timed. */
    private Reply time(Request.Time request) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Buffers buffers = fixtures.timed(request.fixtures().getFirst());
            Repeater repeater = gpu == null
                    ? hostKernels.repeater(arena, request.kernels(), buffers, request.fixtures(), request.cache())
                    : gpu.repeater(arena, request.kernels(), buffers, request.fixtures(), request.cache());
            repeater = onEach(arena, request.fixtures(), repeater, buffers);
            return new Reply.Timed(
                    new Timer(repeater.kernels(), repeater::untimedNanos, request.time(), request.mode()).run());
        }
    }

    private Repeater onEach(Arena arena, List<Fixture> rounds, Repeater repeater, Buffers buffers) throws IOException {
        if (rounds.size() <= 1) {
            return repeater;
        }
        List<List<Elements>> inputs = new ArrayList<>();
        for (Fixture round : rounds) {
            inputs.add(inputs(arena, round));
        }
        return new MultiInputRepeater(repeater, buffers, inputs);
    }

    private Reply timeStages(Request.TimeStages request) throws IOException {
        return timeStages(
                request.kernel(),
                request.timers(),
                fixtures.timed(request.fixtures().getFirst()),
                request.fixtures());
    }

    private Reply timeStages(Request.RunTimed request) throws IOException, ReflectiveOperationException {
        Request.Run run = request.run();
        SingleRun single = new SingleRun(run, this::send);
        Reply first = single.run(hostKernels, this::gpu);
        if (!(first instanceof Reply.Ran ran) || ran.status() != 0) {
            return first;
        }
        try (Arena arena = Arena.ofConfined()) {
            return timeStages(run.kernel(), request.timers(), single.forRepeats(arena, ran.outputs()), List.of());
        }
    }

    /** With no rounds, on what the buffers hold. */
    private Reply timeStages(CompiledKernel kernel, Request.Timers timers, Buffers buffers, List<Fixture> rounds)
            throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment array = arena.allocate(StageTimer.bytes(timers.count()), Long.BYTES);
            Repeater repeater;
            if (kernel instanceof CompiledKernel.OnGpu launches) {
                GpuRepeater onGpu = gpu().repeater(arena, List.of(kernel), buffers, rounds, timers.cache());
                if (timers.count() > 0) {
                    onGpu.timeLaunches(gpu().load(launches), array);
                }
                repeater = onGpu;
            } else {
                repeater = hostKernels.repeater(arena, List.of(kernel), buffers, rounds, timers.cache());
                if (timers.count() > 0) {
                    String symbol = ((CompiledKernel.OnHost) kernel).symbol() + StageTimes.SYMBOL;
                    array = hostKernels.find(kernel.file(), symbol).reinterpret(array.byteSize());
                }
            }
            return new Reply.StagesTimed(StageTimer.run(onEach(arena, rounds, repeater, buffers), array, timers));
        }
    }

    private List<Elements> inputs(Arena arena, Fixture fixture) throws IOException {
        return fixtures.inputs(arena, fixture, fixture.read().inputs());
    }

    private Reply release() {
        fixtures.clear();
        return new Reply.Ready();
    }

    private Reply unload() {
        release();
        if (gpu != null) {
            gpu.unload();
        }
        hostKernels.close();
        hostKernels = new HostKernels(support, this::send);
        return new Reply.Ready();
    }

    private void send(Reply reply) {
        try {
            replies.writeObject(reply);
            // After a reset, the stream describes every class again. These replies are many, and too small to be worth
            // forgetting.
            if (!(reply instanceof Reply.Progress
                    || reply instanceof Reply.Prepared
                    || reply instanceof Reply.Passed)) {
                replies.reset();
            }
            replies.flush();
        } catch (IOException _) {
            Runtime.getRuntime().halt(0);
        }
    }
}
