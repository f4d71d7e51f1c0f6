package dev.hone.frontend.graph;

import dev.hone.model.TensorType;

/** A tensor that is assigned once. The id is unique within its graph. */
public record Value(int id, TensorType type) {}
