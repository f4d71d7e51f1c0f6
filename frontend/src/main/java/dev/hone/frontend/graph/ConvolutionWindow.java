package dev.hone.frontend.graph;

/** How a convolution's kernel moves along one axis of an image, which is padded with zeros at both ends. */
public record ConvolutionWindow(long size, long stride, long padding) {
    /** How many places it takes along an axis. */
    public long places(long extent) {
        return (extent + 2 * padding - size) / stride + 1;
    }
}
