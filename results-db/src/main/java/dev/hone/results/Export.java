package dev.hone.results;

import java.util.SequencedMap;

/**
 * One device's part of an export.
 *
 * @param key equal for exports that link the same code
 * @param manifest the device's winners, as a JSON array
 * @param files by their paths inside the device's folder
 */
public record Export(String device, String key, String manifest, SequencedMap<String, byte[]> files) {}
