package dev.hone.model;

import java.io.Serializable;
import java.util.List;

/**
 * What the checker needs to know of a program that a person wrote apart from its reference.
 *
 * @param key equal for the schedules of one program
 * @param label its tuned values, for messages
 * @param coarse whether it may round to fewer bits than f32 has
 * @param thresholds for each input, as in {@link Domain}
 * @param unread what the program can be seen not to use, and the reference cannot
 */
public record Rewrite(String key, String label, boolean coarse, List<List<Double>> thresholds, List<Unread> unread)
        implements Serializable {}
