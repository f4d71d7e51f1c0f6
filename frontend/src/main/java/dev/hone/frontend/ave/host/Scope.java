package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Expression.Name;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The definitions of a module, function or class, by name and position. Unchanging once its file is read. */
public final class Scope implements Environment {
    enum Kind {
        MODULE,
        FUNCTION,
        CLASS
    }

    /** The positions [start, end) of a block that may or may not run. Regions are told apart by identity. */
    static final class Region {
        static final Region ALL = new Region(0, Integer.MAX_VALUE, Optional.empty());
        static final Region NONE = new Region(0, 0, Optional.empty());

        private final int start;
        private final int end;
        private final Optional<Guard> guard;

        Region(int start, int end, Optional<Guard> guard) {
            this.start = start;
            this.end = end;
            this.guard = guard;
        }

        boolean holds(int position) {
            return position >= start && position < end;
        }

        /** Only an arm of an {@code if} has one. */
        Optional<Guard> guard() {
            return guard;
        }
    }

    /** A block runs if the one around it does, and the condition has this truth. */
    record Guard(Expression condition, boolean truth, Region outer) {}

    private final Kind kind;
    private final String name;
    private final Optional<Scope> parent;
    private final Map<String, NavigableMap<Integer, HostBinding>> definitions = new LinkedHashMap<>();

    /** Names that other functions assign, at times that nobody can tell. */
    private final Map<String, HostBinding> volatiles = new HashMap<>();

    Scope(Kind kind, String name, Optional<Scope> parent) {
        this.kind = kind;
        this.name = name;
        this.parent = parent;
    }

    Kind kind() {
        return kind;
    }

    Optional<Scope> parent() {
        return parent;
    }

    Scope module() {
        return parent.map(Scope::module).orElse(this);
    }

    /** As in {@code factory.kernel}. */
    String qualifiedName() {
        return parent.filter(outer -> outer.kind != Kind.MODULE)
                .map(outer -> outer.qualifiedName() + "." + name)
                .orElse(name);
    }

    /** The definition holds from the position on. */
    void define(Name target, int position, Meaning meaning, Region region) {
        definitions
                .computeIfAbsent(target.text(), _ -> new TreeMap<>())
                .put(position, new HostBinding(target, this, meaning, region, position));
    }

    void makeVolatile(Name target, String reason) {
        volatiles.putIfAbsent(target.text(), new HostBinding(target, this, new Meaning.Opaque(reason), Region.ALL, 0));
    }

    Optional<HostBinding> last(String wanted) {
        return before(wanted, Integer.MAX_VALUE);
    }

    Optional<HostBinding> before(String wanted, int position) {
        return Optional.ofNullable(volatiles.get(wanted))
                .or(() -> Optional.ofNullable(definitions.get(wanted))
                        .map(history -> history.floorEntry(position))
                        .map(Map.Entry::getValue));
    }

    @Override
    public Optional<HostValue> local(Name use) {
        return Optional.empty();
    }

    @Override
    public Site site(Expression.Call call) {
        return new Site(this, call.span().start());
    }

    /** What a name means where it stands in this scope. A function runs later, and sees outer scopes as they end. */
    @Override
    public Optional<HostBinding> resolve(Name use) {
        return before(use.text(), use.span().start())
                .or(() -> kind == Kind.CLASS ? parent.flatMap(outer -> outer.resolve(use)) : captured(use.text()));
    }

    /** What a name that this function does not bind means in it. */
    public Optional<HostBinding> captured(String wanted) {
        return enclosing().flatMap(outer -> outer.last(wanted).stream()).findFirst();
    }

    public List<String> capturableNames() {
        return enclosing().flatMap(outer -> outer.definitions.keySet().stream()).toList();
    }

    /** The functions around this scope, from the inside, and then the module. */
    Stream<Scope> enclosing() {
        return Stream.iterate(parent, Optional::isPresent, outer -> outer.flatMap(Scope::parent))
                .flatMap(Optional::stream)
                .filter(outer -> outer.kind != Kind.CLASS);
    }
}
