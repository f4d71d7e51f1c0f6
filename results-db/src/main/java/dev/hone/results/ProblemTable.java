package dev.hone.results;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Records the problems that a run works on. */
public record ProblemTable(ResultsDatabase database) {
    /** Each becomes the latest of its subject, and must have its optional parts. */
    public void save(long run, List<ProblemFacts> problems) {
        database.inTransaction(transaction -> problems.forEach(facts -> transaction
                .createUpdate("""
                        INSERT OR REPLACE INTO problems
                        VALUES (:kernel, :shape, :device, :problem.key, :run, :project, :hardware_json, :threads, :cache,
                                :operations, :bytes, :doubles, :defaults_json, :consistencyOnly, '[]', NULL, 0)
                        """)
                .bindMethods(facts)
                .bindMethods(facts.problem().subject())
                .bindMethods(facts.workload().orElseThrow())
                .bind("run", run)
                .bind("hardware_json", Rows.json(facts.hardware().orElseThrow().device()))
                .bind("defaults_json", Rows.json(facts.defaults()))
                .execute()));
    }

    /**
     * How a problem's search ended.
     *
     * @param current the keys of the trials that the source still gives
     */
    public record FinalState(StoredProblem problem, Set<String> current, Optional<String> obstacle) {}

    public void conclude(List<FinalState> endings) {
        database.inTransaction(transaction -> endings.forEach(ending -> transaction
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
                .execute()));
    }

    /** Keeps a device's other subjects out of reports, until they are tuned again, and forgets the winners of anchors among them. */
    public void pruneAllBut(String device, Set<Subject> wanted) {
        database.execute("""
                UPDATE problems SET pruned = 1
                WHERE device = ? AND (kernel, shape) NOT IN (SELECT value ->> 'kernel', value ->> 'shape' FROM json_each(?))
                """, device, Rows.json(wanted));
        database.execute("""
                DELETE FROM winners WHERE device = ? AND shape GLOB '*@*'
                    AND (kernel, shape) NOT IN (SELECT value ->> 'kernel', value ->> 'shape' FROM json_each(?))
                """, device, Rows.json(wanted));
    }
}
