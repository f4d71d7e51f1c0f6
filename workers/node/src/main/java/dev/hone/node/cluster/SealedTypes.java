package dev.hone.node.cluster;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tags each value of the model's sealed interfaces with its simple name, so a message can name no other class. */
public final class SealedTypes extends SimpleModule {
    @Override
    public void setupModule(SetupContext context) {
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
                            .map(subtype -> new NamedType(subtype, subtype.getSimpleName()))
                            .toList()
                    : null;
        }

        private static boolean isSealed(Annotated type) {
            return type instanceof AnnotatedClass
                    && type.getRawType().isSealed()
                    && type.getRawType().getPackageName().equals("dev.hone.model");
        }
    }
}
