package dev.hone.node.cluster;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.deser.std.StdDelegatingDeserializer;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.module.SimpleDeserializers;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.StdDelegatingSerializer;
import com.fasterxml.jackson.databind.util.StdConverter;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.CpuCode;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.GpuCode;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.Oracle;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Report;
import dev.hone.model.Scalar;
import dev.hone.model.StoredDevice;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How Jackson writes the model's sealed interfaces: a device in its stored form, and any other under a tag. */
public final class SealedTypes extends SimpleModule {
    /** A message or a file can name no other class. Results files hold the tags of outcomes. */
    private static final Map<Class<?>, String> TAGS = Map.ofEntries(
            entry(CpuCode.class, "CpuCode"),
            entry(GpuCode.class, "GpuCode"),
            entry(Code.Precompiled.class, "Precompiled"),
            entry(Contents.Seeded.class, "Seeded"),
            entry(Contents.Range.class, "Range"),
            entry(Contents.Given.class, "Given"),
            entry(Job.Measure.class, "Measure"),
            entry(Job.Compare.class, "Compare"),
            entry(Job.Link.class, "Link"),
            entry(Library.Argument.Size.class, "Size"),
            entry(Library.Argument.Parameter.class, "Parameter"),
            entry(Reference.class, "Reference"),
            entry(Oracle.Baseline.class, "Baseline"),
            entry(Outcome.Measured.class, "Measured"),
            entry(Outcome.Rejected.class, "Rejected"),
            entry(Problem.Tolerance.Derived.class, "Derived"),
            entry(Problem.Tolerance.Fixed.class, "Fixed"),
            entry(Report.Trial.class, "Trial"),
            entry(Report.BaselineFailed.class, "BaselineFailed"),
            entry(Report.Finals.class, "Finals"),
            entry(Report.Unjudgeable.class, "Unjudgeable"),
            entry(Report.Linked.class, "Linked"),
            entry(Report.Unlinked.class, "Unlinked"),
            entry(Scalar.Int.class, "Int"),
            entry(Scalar.Real.class, "Real"),
            entry(Scalar.Bool.class, "Bool"));

    public SealedTypes() {
        addSerializer(Device.class, new StdDelegatingSerializer(new StdConverter<Device, StoredDevice>() {
            @Override
            public StoredDevice convert(Device device) {
                return StoredDevice.of(device);
            }
        }));
        JsonDeserializer<Device> reader = new StdDelegatingDeserializer<>(new StdConverter<StoredDevice, Device>() {
            @Override
            public Device convert(StoredDevice stored) {
                return stored.device();
            }
        });
        setDeserializers(new SimpleDeserializers(Map.of(Device.class, reader, CpuDevice.class, reader)));
    }

    @Override
    public void setupModule(SetupContext context) {
        super.setupModule(context);
        context.insertAnnotationIntrospector(new Introspector());
    }

    private static final class Introspector extends JacksonAnnotationIntrospector {
        @Override
        public JsonTypeInfo.@Nullable Value findPolymorphicTypeInfo(MapperConfig<?> config, Annotated type) {
            return isSealed(type)
                    ? JsonTypeInfo.Value.construct(
                            JsonTypeInfo.Id.NAME, JsonTypeInfo.As.WRAPPER_OBJECT, null, null, false, true)
                    : null;
        }

        @Override
        public @Nullable List<NamedType> findSubtypes(Annotated type) {
            return isSealed(type)
                    ? Stream.of(type.getRawType().getPermittedSubclasses())
                            .map(subtype -> new NamedType(
                                    subtype, requireNonNull(TAGS.get(subtype), () -> subtype + " has no tag")))
                            .toList()
                    : null;
        }

        private static boolean isSealed(Annotated type) {
            return type instanceof AnnotatedClass
                    && type.getRawType().isSealed()
                    && type.getRawType() != Device.class
                    && type.getRawType().getPackageName().equals("dev.hone.model");
        }
    }
}
