package dev.hone.model;

import java.io.Serializable;

/** A value known before compilation: a constexpr's, or an entry of the configuration. */
public sealed interface Scalar extends Serializable {
    record Int(long value) implements Scalar {
        @Override
        public String toString() {
            return Long.toString(value);
        }
    }

    record Real(double value) implements Scalar {
        @Override
        public String toString() {
            return Double.toString(value);
        }
    }

    record Bool(boolean value) implements Scalar {
        @Override
        public String toString() {
            return Boolean.toString(value);
        }
    }
}
