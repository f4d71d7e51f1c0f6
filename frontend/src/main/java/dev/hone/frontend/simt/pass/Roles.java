package dev.hone.frontend.simt.pass;

import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The memories that a kernel may read, and those that it may write. */
public record Roles(Set<Memory> read, Set<Memory> written) {
    public static Roles of(List<Instruction> body) {
        Roles roles = new Roles(new HashSet<>(), new HashSet<>());
        Instruction.all(body, Access.class)
                .forEach(access -> (access.writes() ? roles.written : roles.read)
                        .add(access.address().memory()));
        List<Instruction.Call> calls =
                Instruction.all(body, Instruction.Call.class).toList();
        only(calls, Intrinsic.ATOMIC_ADD).map(Roles::memory).forEach(memory -> {
            roles.read.add(memory);
            roles.written.add(memory);
        });
        List<Instruction.Call> descriptors =
                only(calls, Intrinsic.MAKE_RESOURCE).toList();
        if (!descriptors.isEmpty()) {
            DataDependences flow = new DataDependences(body);
            roles.read.addAll(
                    reached(only(calls, Intrinsic.BUFFER_LOAD, Intrinsic.BUFFER_LOAD_TO_SHARED), descriptors, flow));
            roles.written.addAll(reached(only(calls, Intrinsic.BUFFER_STORE), descriptors, flow));
        }
        return roles;
    }

    /** The buffers whose address may arrive in the first two words of the accesses' descriptors. */
    private static List<Memory> reached(
            Stream<Instruction.Call> accesses, List<Instruction.Call> descriptors, DataDependences flow) {
        Set<Object> sources = flow.behind(
                accesses.flatMap(access -> access.operands().stream().limit(2)));
        return descriptors.stream()
                .filter(descriptor -> descriptor.results().stream().limit(2).anyMatch(sources::contains))
                .map(Roles::memory)
                .toList();
    }

    private static Stream<Instruction.Call> only(List<Instruction.Call> calls, Intrinsic... intrinsics) {
        return calls.stream().filter(call -> List.of(intrinsics).contains(call.intrinsic()));
    }

    private static Memory memory(Instruction.Call call) {
        return call.address().orElseThrow().memory();
    }
}
