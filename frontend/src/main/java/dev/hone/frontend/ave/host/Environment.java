package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
import java.util.Optional;

/** Where a host expression finds its names: in a scope, or in a call that is being run. */
interface Environment {
    /** The value of a call's own variable. Empty for any other name. */
    Optional<HostValue> local(Name name);

    Optional<HostBinding> resolve(Name name);

    /** The statement of a scope that sets off a call which stands here. */
    Site site(Expression.Call call);

    /** The result of an expression or subexpression, unless it is one that is not allowed here. */
    default HostValue checked(Expression expression, HostValue result) {
        return result;
    }

    /** What to throw when an expression or subexpression has no value. */
    default RuntimeException failure(Expression expression, Unevaluable cause) {
        return cause;
    }

    record Site(Scope scope, int position) {
        /** Whether a definition around a called function is made before the call. A function runs after its module. */
        boolean follows(HostBinding definition) {
            return definition.end() <= position
                    || (scope.kind() == Scope.Kind.FUNCTION && !scope.equals(definition.scope()));
        }
    }
}
