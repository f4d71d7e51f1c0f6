package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.U8;

import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.Roles;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.TensorMap;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives one launch a parameter for each buffer that it uses, and for each ranged size. */
final class LaunchParameters {
    private final PipelineBuilder pipeline;
    /** Stands for all temporaries in a launch of many steps, where one may take the place of another. */
    private final Optional<Memory> scratch;

    private final Map<GlobalBuffer.Argument, Register> scalars = new LinkedHashMap<>();
    private final Map<GlobalBuffer.Place, Memory> memories = new LinkedHashMap<>();
    private final List<TensorMap> maps = new ArrayList<>();
    private boolean usesScratch;

    LaunchParameters(PipelineBuilder pipeline, boolean manySteps) {
        this.pipeline = pipeline;
        scratch = manySteps ? Optional.of(global("scratch")) : Optional.empty();
    }

    /** The value of a buffer that is not in memory. */
    Optional<Term> scalar(GlobalBuffer buffer) {
        if (buffer.place() instanceof GlobalBuffer.Argument argument
                && argument.parameter().isScalar()) {
            ElementType type = buffer.stored() == BOOL ? U8 : buffer.stored();
            Register register = scalars.computeIfAbsent(
                    argument, _ -> new Register(argument.parameter().name(), type));
            return Optional.of(register.to(buffer.stored()));
        }
        return buffer.place() instanceof GlobalBuffer.Known(Term value) ? Optional.of(value) : Optional.empty();
    }

    Address start(GlobalBuffer buffer) {
        if (scratch.isPresent() && buffer.place() instanceof GlobalBuffer.Temporary(Pipeline.Temporary range)) {
            usesScratch = true;
            return new Address(scratch.get(), Indices.of(range.offset()));
        }
        String name = buffer.place() instanceof GlobalBuffer.Argument argument
                ? argument.parameter().name()
                : "temporary";
        return new Address(memories.computeIfAbsent(buffer.place(), _ -> global(name)), Indices.of(0));
    }

    /** Returns the map's number. */
    int addMap(GlobalBuffer buffer, Extent offset, List<Extent> sizes, List<Extent> strides) {
        maps.add(new TensorMap(pipeline.argument(buffer.place()).slot(), offset, sizes, strides));
        return maps.size() - 1;
    }

    Launch launch(Geometry geometry, List<Instruction> body) {
        if (usesScratch) {
            memories.put(new GlobalBuffer.Temporary(pipeline.allScratch()), scratch.orElseThrow());
        }
        Roles roles = Roles.of(body);
        List<SimtKernel.Parameter> parameters = new ArrayList<>();
        List<Launch.Argument> arguments = new ArrayList<>();
        scalars.forEach((argument, register) -> {
            parameters.add(new SimtKernel.ScalarParameter(argument.parameter().name(), register));
            arguments.add(pipeline.argument(argument));
        });
        memories.forEach((place, memory) -> {
            boolean writes = roles.written().contains(memory);
            parameters.add(new SimtKernel.BufferParameter(
                    memory.toString(),
                    memory,
                    Optional.empty(),
                    Optional.empty(),
                    !writes || roles.read().contains(memory),
                    writes));
            arguments.add(pipeline.argument(place));
        });
        pipeline.sizes().forEach((symbol, argument) -> {
            parameters.add(new SimtKernel.SizeParameter(symbol));
            arguments.add(argument);
        });
        return new Launch(
                new SimtKernel(List.copyOf(parameters), geometry, body, List.of()),
                List.copyOf(arguments),
                List.copyOf(maps));
    }

    private static Memory global(String name) {
        return new Memory(name, Memory.Space.GLOBAL, 0, Gpu.ALIGNMENT);
    }
}
