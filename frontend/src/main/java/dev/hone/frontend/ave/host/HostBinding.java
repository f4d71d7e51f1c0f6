package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression.Name;
import java.util.Optional;

/** One binding of a name in host code. Definitions are told apart by identity. */
public final class HostBinding {
    private final Name name;
    private final Scope scope;
    private final Meaning meaning;
    private final Scope.Region region;
    private final int end;

    HostBinding(Name name, Scope scope, Meaning meaning, Scope.Region region, int end) {
        this.name = name;
        this.scope = scope;
        this.meaning = meaning;
        this.region = region;
        this.end = end;
    }

    public Name name() {
        return name;
    }

    public Meaning meaning() {
        return meaning;
    }

    Scope scope() {
        return scope;
    }

    Scope.Region region() {
        return region;
    }

    /** The position from which this holds. */
    int end() {
        return end;
    }

    /** What the name keeps if this is in a branch that is not taken. */
    Optional<HostBinding> previous() {
        return region == Scope.Region.ALL ? Optional.empty() : scope.before(name.text(), end - 1);
    }

    /** Whether a binding of the name replaces this value: it is data, and the one that its scope ends with. */
    public boolean isOverridable() {
        return (meaning instanceof Meaning.Computed || meaning instanceof Meaning.Opaque)
                && scope.kind() != Scope.Kind.CLASS
                && scope.last(name.text()).equals(Optional.of(this));
    }

    /** Whether this belongs to a factory, and the module defines the name too. */
    public boolean hidesGlobal() {
        return scope.kind() == Scope.Kind.FUNCTION
                && scope.module().last(name.text()).isPresent();
    }
}
