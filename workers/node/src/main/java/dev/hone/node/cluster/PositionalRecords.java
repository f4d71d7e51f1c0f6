package dev.hone.node.cluster;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.hone.model.Job;

/** Sends each of the model's records as an array, so that the names of its components are no part of the protocol. */
public final class PositionalRecords extends SimpleModule {
    @Override
    public void setupModule(SetupContext context) {
        context.insertAnnotationIntrospector(new NopAnnotationIntrospector() {
            @Override
            public JsonFormat.Value findFormat(Annotated type) {
                return type instanceof AnnotatedClass
                                && type.getRawType().isRecord()
                                && type.getRawType().getPackageName().equals(Job.class.getPackageName())
                        ? JsonFormat.Value.forShape(JsonFormat.Shape.ARRAY)
                        : JsonFormat.Value.empty();
            }
        });
    }
}
