package dev.hone.model;

/**
 * What a worker has to offer.
 *
 * @param toolchain everything about its toolchain that can change the machine code
 * @param cores how many threads of a kernel it can run at once
 */
public record Host(Device device, String toolchain, long memoryBytes, int cores) {}
