package dev.hone.tuner.tuning;

import dev.hone.model.LibraryName;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

/**
 * What a run is to do on each kind of device.
 *
 * @param planner gives the kernels and shapes to search
 * @param directory where the export goes
 * @param prunes whether to forget winners that the project does not list
 * @param retries whether to forget the failures that a machine may have caused
 * @param measuresRoofline whether to measure the device's peak rates, for the report
 */
public record RunConfig(
        Project project,
        Function<Target, List<Plan>> planner,
        Settings settings,
        ResultsDatabase database,
        Path directory,
        boolean prunes,
        boolean retries,
        LibraryName name,
        boolean measuresRoofline) {}
