package dev.hone.runner;

import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/** The two ends of the pipe to a runner: Java's serialization, and also of {@link Optional}. */
public final class RequestStreams {
    private record Held(List<?> values) implements Serializable {}

    private RequestStreams() {}

    public static ObjectOutputStream writing(OutputStream pipe) throws IOException {
        return new ObjectOutputStream(pipe) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object object) {
                return object instanceof Optional<?> optional
                        ? new Held(optional.stream().toList())
                        : object;
            }
        };
    }

    @SuppressWarnings("BanSerializableRead") // The only writer is the parent process.
    static ObjectInputStream reading(InputStream pipe) throws IOException {
        return new ObjectInputStream(pipe) {
            {
                enableResolveObject(true);
            }

            @Override
            protected Object resolveObject(Object object) {
                return object instanceof Held(List<?> values) ? values.stream().findFirst() : object;
            }
        };
    }
}
