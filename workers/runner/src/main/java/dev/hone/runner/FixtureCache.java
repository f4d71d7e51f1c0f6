package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Signature;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** What the runner keeps of fixtures from one request to the next, within the limits of {@link CheckingMemory}. */
final class FixtureCache {
    private record Timed(Arena arena, Buffers buffers) {}

    private final InputPool pool = new InputPool();
    private final Map<Fixture, Checker> checkers = new HashMap<>();
    private final Map<Fixture, Timed> timed = new HashMap<>();

    Checker checker(Fixture fixture) throws IOException {
        Checker checker = checkers.get(fixture);
        if (checker == null) {
            makeRoom(fixture);
            checker = new Checker(fixture, this);
            checkers.put(fixture, checker);
        }
        return checker;
    }

    /** A fixture's contents, away from the guard pages. An input that lies {@link InputSet.Placement#SHARED} is not copied. */
    @SuppressWarnings("MustBeClosedChecker") // It is closed when room is made.
    Buffers timed(Fixture fixture) throws IOException {
        Timed known = timed.get(fixture);
        if (known == null) {
            makeRoom(fixture);
            Arena arena = Arena.ofShared();
            List<InputRecipe> recipes = fixture.read().inputs();
            known = new Timed(
                    arena,
                    new Buffers(
                            arena,
                            fixture.signature(),
                            inputs(arena, fixture, recipes),
                            InputSet.Placement.AMID,
                            input -> placement(fixture, recipes.get(input)) == InputSet.Placement.SHARED));
            timed.put(fixture, known);
        }
        return known.buffers;
    }

    /** They stay until the arena is closed. */
    List<Elements> inputs(Arena arena, Fixture fixture, List<InputRecipe> recipes) {
        return pool.get(arena, keys(fixture, recipes), CheckingMemory.keptInputBytes(recipes));
    }

    /** Likewise, for a fixture that is being written. The oracle needs the room of all others. */
    List<Elements> newInputs(Arena arena, Fixture fixture, List<InputRecipe> recipes) {
        return pool.get(arena, keys(fixture, recipes), CheckingMemory.SMALL_BYTES);
    }

    private static List<InputPool.Key> keys(Fixture fixture, List<InputRecipe> recipes) {
        return recipes.stream()
                .map(recipe -> new InputPool.Key(recipe, placement(fixture, recipe)))
                .toList();
    }

    private static InputSet.Placement placement(Fixture fixture, InputRecipe recipe) {
        Signature.Parameter parameter = recipe.input().parameter();
        InputSet.Placement usual = fixture.set().placement;
        return usual == InputSet.Placement.AT_END
                        && recipe.draw().set() == InputSet.RANDOM
                        && CheckingMemory.isTimedInPlace(fixture.signature(), parameter)
                ? InputSet.Placement.SHARED
                : usual;
    }

    /** Of the finalists' many fixtures, one at a time stays in memory. A large problem has room for one of any kind. */
    void makeRoom(Fixture next) {
        close(other -> CheckingMemory.isLarge(next.signature()) || !other.set().isForTrials());
    }

    void clear() {
        close(_ -> true);
        pool.clear();
    }

    private void close(Predicate<Fixture> chosen) {
        checkers.entrySet().stream()
                .filter(entry -> chosen.test(entry.getKey()))
                .forEach(entry -> entry.getValue().close());
        checkers.keySet().removeIf(chosen);
        timed.entrySet().stream()
                .filter(entry -> chosen.test(entry.getKey()))
                .forEach(entry -> entry.getValue().arena.close());
        timed.keySet().removeIf(chosen);
    }
}
