package dev.hone.tuner.template;

import com.google.common.base.Throwables;
import com.google.common.io.Resources;
import com.samskivert.mustache.Mustache;
import com.samskivert.mustache.MustacheException;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;

/** The templates and other resources that lie beside a class. In a template, an empty string counts as false. */
public record Templates(Class<?> owner, Mustache.Escaper escaper) {
    /** A name that the context lacks is looked for in the outer one. */
    public void fill(String name, Object context, Object outerContext, Writer out) {
        try {
            Mustache.compiler()
                    .emptyStringIsFalse(true)
                    .withEscaper(escaper)
                    .withLoader(partial -> new StringReader(text(partial + ".mustache")))
                    .compile(text(name + ".mustache"))
                    .execute(context, outerContext, out);
        } catch (MustacheException error) {
            // A value that is worked out on demand may find fault with the user's data.
            throw Throwables.getRootCause(error) instanceof HoneException known ? known : error;
        }
    }

    public String text(String resource) {
        try {
            return Resources.toString(Resources.getResource(owner, resource), StandardCharsets.UTF_8);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
