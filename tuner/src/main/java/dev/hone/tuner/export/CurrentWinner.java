package dev.hone.tuner.export;

import dev.hone.model.Candidate;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Plan;

/** A winner that is still current, with the plan and the code that show it. */
public record CurrentWinner(Winner winner, Plan plan, Candidate candidate) {}
