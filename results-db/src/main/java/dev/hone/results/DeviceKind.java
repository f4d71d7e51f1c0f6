package dev.hone.results;

import dev.hone.model.Device;

/** Workers whose timings can be ranked together: equal devices, as they announce them, and one number of threads. */
public record DeviceKind(Device device, int threads) {}
