package dev.hone.frontend.ave.host;

import java.util.Optional;

/** A value that only running the Python would give. */
public final class Unevaluable extends RuntimeException {
    private final String reason;
    private final transient Optional<HostBinding> culprit;

    Unevaluable(String reason) {
        this(reason, Optional.empty());
    }

    private Unevaluable(String reason, Optional<HostBinding> culprit) {
        super(reason, null, false, false);
        this.reason = reason;
        this.culprit = culprit;
    }

    /** Keeps the first definition that is blamed, which is the innermost. */
    Unevaluable blaming(HostBinding definition) {
        return culprit.isPresent() ? this : new Unevaluable(reason, Optional.of(definition));
    }

    public String explanation() {
        return culprit.map(definition -> "Hone cannot evaluate %s on line %d, because %s"
                        .formatted(definition.name(), definition.name().span().line(), reason))
                .orElse(reason);
    }
}
