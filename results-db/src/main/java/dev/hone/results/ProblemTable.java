package dev.hone.results;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Records the problems that a run works on. */
public record ProblemTable(ResultsDatabase database) {
    /** Each becomes the latest of its subject, and must have its optional parts. */
    public void save(long run, List<ProblemFacts> problems) {
        database.use(handle -> handle.inTransaction(transaction -> {
            for (ProblemFacts facts : problems) {
                transaction
                        .createUpdate("""
                                INSERT OR REPLACE INTO problems
                                VALUES (:kernel, :shape, :device, :key, :run, :project, :hardware, :threads, :cache,
                                        :operations, :bytes, :doubles, :defaults, :consistency_only, '[]', NULL, 0)
                                """)
                        .bindMethods(facts.problem().subject())
                        .bindMethods(facts.workload().orElseThrow())
                        .bind("key", facts.problem().key())
                        .bind("run", run)
                        .bind("project", facts.project())
                        .bind(
                                "hardware",
                                Rows.json(facts.hardware().orElseThrow().device()))
                        .bind("threads", facts.threads())
                        .bind("cache", facts.cache().name())
                        .bind("defaults", Rows.json(facts.defaults()))
                        .bind("consistency_only", facts.consistencyOnly())
                        .execute();
            }
            return problems;
        }));
    }

    /**
     * How a problem's search ended.
     *
     * @param current the keys of the trials that the source still gives
     */
    public record Ending(StoredProblem problem, Set<String> current, Optional<String> obstacle) {}

    public void conclude(List<Ending> endings) {
        database.use(handle -> handle.inTransaction(transaction -> {
            endings.forEach(ending -> transaction
                    .createUpdate("""
                            UPDATE problems
                            SET obstacle = :obstacle,
                                retired = (SELECT json_group_array(key) FROM trials
                                           WHERE problem = :key AND key NOT IN (SELECT value FROM json_each(:current)))
                            WHERE kernel = :kernel AND shape = :shape AND device = :device AND key = :key
                            """)
                    .bindMethods(ending.problem().subject())
                    .bind("key", ending.problem().key())
                    .bind("current", Rows.json(ending.current()))
                    .bind("obstacle", ending.obstacle())
                    .execute());
            return endings;
        }));
    }

    /** Keeps a device's other subjects out of reports, until they are tuned again. */
    public void pruneAllBut(String device, Set<Subject> wanted) {
        database.use(handle -> handle.execute("""
                UPDATE problems SET pruned = 1
                WHERE device = ? AND (kernel, shape) NOT IN (SELECT value ->> 'kernel', value ->> 'shape' FROM json_each(?))
                """, device, Rows.json(wanted)));
    }
}
