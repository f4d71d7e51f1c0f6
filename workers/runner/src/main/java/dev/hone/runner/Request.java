package dev.hone.runner;

import dev.hone.model.Cache;
import dev.hone.model.Checked;
import dev.hone.model.Gpu;
import dev.hone.model.Library;
import dev.hone.model.Problem;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.runner.driver.Card;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;

/** What the runner is asked to do. Each request gets one {@link Reply}, after any of progress or of printing. */
public sealed interface Request extends Serializable {
    /** List a vendor's GPUs. */
    record Survey(Gpu.Vendor vendor) implements Request {}

    /** Use this GPU from now on. Libraries are then taken to be for it. */
    record Open(Card card) implements Request {}

    /** Try each part of a card's driver, with the kernel that {@link dev.hone.runner.SmokeTest} describes. */
    record SmokeTest(Card card, CompiledKernel.OnGpu kernel) implements Request {}

    /** Put a kernel on the GPU, which for PTX means compiling it. */
    record Load(CompiledKernel.OnGpu kernel) implements Request {}

    /**
     * Write a fixture's files. The kernels are the oracle's.
     *
     * @param probed whether the fixture must not be provisional
     * @param usualSizes as the first draw's {@link Reply.Prepared} has them
     */
    record Prepare(
            Problem problem,
            GivenFiles given,
            List<CompiledKernel> kernels,
            Draw draw,
            Fixture fixture,
            boolean probed,
            List<Double> usualSizes)
            implements Request {
        public Prepare {
            problem = GivenFiles.withoutValues(problem);
        }
    }

    record Check(Fixture fixture, CompiledKernel kernel) implements Request {}

    /** Run a kernel in checked mode, on as many of its blocks as the budget allows. */
    record CheckBlocks(Fixture fixture, CompiledKernel kernel, List<Checked.Fault> faults, long blocks, Duration budget)
            implements Request {}

    /** Find the elements that a kernel on the CPU does not respond to. */
    record FindIgnored(Problem problem, Fixture fixture, CompiledKernel kernel, Duration budget) implements Request {
        public FindIgnored {
            problem = GivenFiles.withoutValues(problem);
        }
    }

    /** Check a library's public function. */
    record CheckExport(Fixture fixture, String library, String function, List<Library.Argument> arguments)
            implements Request {}

    /** Time kernels against each other, on the mean of some rounds of the random inputs. */
    record Time(List<Fixture> fixtures, List<CompiledKernel> kernels, Duration time, TimingMode mode, Cache cache)
            implements Request {}

    /** Run a kernel once on given inputs. */
    record Run(CompiledKernel kernel, Signature signature, List<Tensor> inputs, List<TensorType> printed)
            implements Request {}

    /** How to read a kernel's timers, which {@link dev.hone.model.StageTimes} describes. With none, only the call is timed. */
    record Timers(int count, Duration time, Cache cache) implements Serializable {}

    /** Read a kernel's timers, on the mean of some rounds of the random inputs. */
    record TimeStages(List<Fixture> fixtures, CompiledKernel kernel, Timers timers) implements Request {}

    /** Likewise on given inputs, unless a first run on them fails. */
    record RunTimed(Run run, Timers timers) implements Request {}

    /** Let go of every fixture. */
    record Release() implements Request {}

    /** Let go of every library and fixture. */
    record Unload() implements Request {}

    /** Decides when a {@link Timer} has measured enough. */
    sealed interface TimingMode extends Serializable {
        TimingMode TRIAL = new Trial(1);
        TimingMode FINAL = new Final();

        /**
         * The first kernel is timed against the second, if there is one. A clear loser is stopped early.
         *
         * @param bar the ratio of the two that would make the first the best so far
         */
        record Trial(double bar) implements TimingMode {}

        /** Every kernel gets all its rounds. */
        record Final() implements TimingMode {}
    }
}
