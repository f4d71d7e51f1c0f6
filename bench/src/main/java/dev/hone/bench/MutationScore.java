package dev.hone.bench;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.program.CheckedLaunch;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.project.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * The share of planted bugs that a finalist's checks find. A {@link Differential} says whether a mutant changes a result,
 * except that a missing barrier is always taken to. A mutant that changes none is a correct kernel, and must pass.
 */
record MutationScore(Machine machine, Target target, Path examples, Path copy) {
    private static final double TARGET = 0.98;
    private static final Duration TIME = Duration.ofMillis(1);

    private enum Verdict {
        CAUGHT,
        SURVIVED,
        CORRECT_AND_PASSED,
        CORRECT_BUT_REJECTED
    }

    /** Takes the examples, an empty directory, a seed, the mutants for each kernel, and any kernels' names. */
    public static void main(String[] arguments) throws IOException {
        Path examples = Path.of(arguments[0]).toAbsolutePath();
        Path copy = Path.of(arguments[1], "kernels");
        try (Stream<Path> files = Files.walk(examples)) {
            for (Path file : files.toList()) {
                Files.copy(file, copy.resolve(examples.relativize(file)));
            }
        }
        Toolchain toolchain = Toolchain.find(System.getenv());
        Target target = Target.local(toolchain, "cpu", OptionalInt.empty(), TIME);
        Multiset<Verdict> total = EnumMultiset.create(Verdict.class);
        try (Machine machine = new Machine(toolchain, target.device())) {
            List<String> names = List.of(arguments).subList(4, arguments.length);
            for (String folder : List.of("", "ave")) {
                MutationScore score =
                        new MutationScore(machine, target, examples.resolve(folder), copy.resolve(folder));
                for (Kernel kernel : Project.load(score.examples).kernels()) {
                    if (names.isEmpty() || names.contains(kernel.name())) {
                        total.addAll(
                                score.mutate(kernel, Long.parseLong(arguments[2]), Integer.parseInt(arguments[3])));
                    }
                }
            }
        }
        System.out.println(summary("all", total));
        System.exit(share(total) >= TARGET && !total.contains(Verdict.CORRECT_BUT_REJECTED) ? 0 : 1);
    }

    private Multiset<Verdict> mutate(Kernel kernel, long seed, int count) throws IOException {
        Shape first = kernel.shapes().getFirst();
        // A range is mutated at its typical size.
        Plan plan = new Plan(kernel.at(first.at(first.sizes())), target);
        SplittableRandom random = new SplittableRandom(seed + kernel.name().hashCode());
        List<Mutant> mutants =
                new ArrayList<>(Mutant.of(kernel.source(), kernel.header().name()));
        Collections.shuffle(mutants, random);
        Differential differential = new Differential(
                machine, plan.problem(), plan.candidate(plan.space().defaults()).code(), random);
        Multiset<Verdict> verdicts = EnumMultiset.create(Verdict.class);
        for (int next = 0; next < mutants.size() && verdicts.size() < count; next++) {
            Mutant mutant = mutants.get(next);
            build(plan, mutant).ifPresent(candidate -> {
                Optional<Failure> failure = check(plan, candidate);
                // A kernel that hangs, races or leaves its buffers is wrong whatever its results.
                boolean wrong = mutant.kind() == Mutant.Kind.BARRIER
                        || failure.filter(own -> own.kind() != Failure.Kind.WRONG)
                                .isPresent()
                        || differential.differs(candidate.code());
                record(verdicts, wrong, failure, mutant.kind() + " at line " + mutant.line());
            });
        }
        for (var variant : plan.instance().variants()) {
            Candidate candidate = candidate(plan, plan.instance().program(variant), variant.toString());
            record(verdicts, false, check(plan, candidate), "as written, with " + variant);
        }
        System.out.println(summary(kernel.name(), verdicts));
        return verdicts;
    }

    private static void record(Multiset<Verdict> verdicts, boolean wrong, Optional<Failure> failure, String what) {
        if (wrong == failure.isPresent()) {
            verdicts.add(wrong ? Verdict.CAUGHT : Verdict.CORRECT_AND_PASSED);
        } else {
            verdicts.add(wrong ? Verdict.SURVIVED : Verdict.CORRECT_BUT_REJECTED);
            System.out.println(failure.map(own -> "  rejected: " + what + "\n    " + own.message())
                    .orElse("  survived: " + what));
        }
    }

    /** Empty if the front end refuses the mutant, which says nothing of the checker. */
    private Optional<Candidate> build(Plan plan, Mutant mutant) throws IOException {
        Kernel kernel = plan.instance().kernel();
        Path file =
                copy.resolve(examples.relativize(Path.of(kernel.source().name()).toAbsolutePath()));
        Files.writeString(file, mutant.text());
        try {
            Program program = Project.load(copy)
                    .kernel(kernel.name())
                    .at(plan.instance().shape())
                    .standard();
            return program.signature().equals(plan.instance().standard().signature())
                    ? Optional.of(candidate(plan, program, mutant.line()))
                    : Optional.empty();
        } catch (HoneException _) {
            return Optional.empty();
        } finally {
            Files.writeString(file, kernel.source().text());
        }
    }

    private Candidate candidate(Plan plan, Program program, String label) {
        ScheduleSpace schedules = program.on(target.device(), target.threads());
        return new Candidate(
                label,
                schedules.emit(Map.of()).code(),
                program.checkedOn(target.device()).map(CheckedLaunch::described),
                plan.rewrite(program, label));
    }

    private Optional<Failure> check(Plan plan, Candidate candidate) {
        Report.Finals finals = BenchMachine.compare(machine, plan, List.of(candidate), TIME);
        return finals.trials().getFirst().outcome() instanceof Outcome.Rejected(Failure failure)
                ? Optional.of(failure)
                : Optional.empty();
    }

    private static double share(Multiset<Verdict> verdicts) {
        return (double) verdicts.count(Verdict.CAUGHT)
                / (verdicts.count(Verdict.CAUGHT) + verdicts.count(Verdict.SURVIVED));
    }

    private static String summary(String name, Multiset<Verdict> verdicts) {
        return "%s: caught %d of %d wrong kernels (%.1f%%), and rejected %d of %d correct ones"
                .formatted(
                        name,
                        verdicts.count(Verdict.CAUGHT),
                        verdicts.count(Verdict.CAUGHT) + verdicts.count(Verdict.SURVIVED),
                        100 * share(verdicts),
                        verdicts.count(Verdict.CORRECT_BUT_REJECTED),
                        verdicts.count(Verdict.CORRECT_BUT_REJECTED) + verdicts.count(Verdict.CORRECT_AND_PASSED));
    }
}
