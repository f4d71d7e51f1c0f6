package dev.hone.bench.qualify;

import static java.util.stream.Collectors.joining;

import dev.hone.model.Code;
import dev.hone.model.Elements;
import dev.hone.model.Failure;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.node.Machine;
import dev.hone.runner.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A kernel whose every result must be what the CPU's emulation gave when the archive was made.
 *
 * @param tolerance for floats, as a share of the largest expected magnitude. With 0 the bits must be equal
 */
record LaneCase(
        String name,
        String source,
        Signature signature,
        Code code,
        List<Tensor> inputs,
        List<Tensor> expected,
        double tolerance)
        implements Case {
    @Override
    public Part part() {
        return Part.INTRINSICS;
    }

    @Override
    public CaseResult run(Machine machine, Function<Code, String> files) {
        Reply reply = machine.attempt(code, signature, inputs, List.of(), _ -> {});
        String kernel = "%s%nIts code is %s.%n".formatted(source, files.apply(code));
        return reply instanceof Reply.Failed(Failure failure)
                ? CaseResult.failed(part(), name, "it " + failure.kind().phrase() + ": " + failure.message(), kernel)
                : judge((Reply.Ran) reply, kernel);
    }

    private CaseResult judge(Reply.Ran ran, String kernel) {
        if (ran.status() != 0) {
            return CaseResult.failed(part(), name, "it failed its run-time check " + ran.status(), kernel);
        }
        List<String> wrong = new ArrayList<>();
        long inexact = 0;
        for (int output = 0; output < expected.size(); output++) {
            Elements wanted = expected.get(output).elements();
            Elements actual = ran.outputs().get(output).elements();
            double allowed = tolerance
                    * LongStream.range(0, wanted.count())
                            .mapToDouble(index -> Math.abs(wanted.get(index)))
                            .max()
                            .orElseThrow();
            for (long index = 0; index < wanted.count(); index++) {
                if (actual.bits(index) == wanted.bits(index)) {
                    continue;
                }
                inexact++;
                if (!(wanted.type().isFloat() && Math.abs(actual.get(index) - wanted.get(index)) < allowed)) {
                    wrong.add("%s is %s, and the emulation gives %s"
                            .formatted(element(output, index), text(actual, index), text(wanted, index)));
                }
            }
        }
        if (wrong.isEmpty()) {
            return CaseResult.passed(part(), name, inexact == 0 ? "" : inexact + " results differ in their last bits");
        }
        return CaseResult.failed(
                part(),
                name,
                "%s (%d of the results)".formatted(wrong.getFirst(), wrong.size()),
                kernel + describeInputs() + String.join("\n", wrong));
    }

    private String element(int output, long index) {
        Signature.Parameter parameter = signature.having(Role::isWritten).get(output);
        return parameter.name()
                + IntStream.range(0, parameter.type().rank())
                        .mapToObj(axis -> index
                                / parameter.type().stride(axis)
                                % parameter.type().size(axis))
                        .toList();
    }

    private static String text(Elements elements, long index) {
        long mask = -1L >>> (Long.SIZE - Byte.SIZE * elements.type().bytes());
        return "%s (0x%x)".formatted(elements.text(index), elements.bits(index) & mask);
    }

    private String describeInputs() {
        List<Signature.Parameter> parameters = signature.having(Role::isInput);
        return IntStream.range(0, inputs.size())
                .filter(input -> parameters.get(input).role() == Role.IN)
                .mapToObj(input -> LongStream.range(0, inputs.get(input).type().count())
                        .mapToObj(inputs.get(input).elements()::text)
                        .collect(joining(" ", parameters.get(input).name() + " = ", "\n")))
                .collect(joining());
    }
}
