package dev.hone.node.cluster;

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
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Outcome;
import dev.hone.model.StoredDevice;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How Jackson writes the model's sealed interfaces: a device in its stored form, and any other under a tag. A
 * message or a file can name no class but a permitted one.
 */
public final class SealedTypes extends SimpleModule {
    /** Results files hold these, so they outlast a renaming. Any other tag is its class's name, which the protocol covers. */
    private static final Map<Class<?>, String> STORED_TAGS =
            Map.of(Outcome.Measured.class, "Measured", Outcome.Rejected.class, "Rejected");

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
                            .map(subtype ->
                                    new NamedType(subtype, STORED_TAGS.getOrDefault(subtype, subtype.getSimpleName())))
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
