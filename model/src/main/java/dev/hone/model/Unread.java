package dev.hone.model;

import java.io.Serializable;
import java.util.Base64;
import java.util.BitSet;

/**
 * Elements of one input that a candidate seems to ignore. That is a fault only if the reference does not.
 *
 * @param bits a bit for each element, in Base64
 */
public record Unread(int input, String bits) implements Serializable {
    public static Unread of(int input, BitSet elements) {
        return new Unread(input, Base64.getEncoder().encodeToString(elements.toByteArray()));
    }

    public BitSet elements() {
        return BitSet.valueOf(Base64.getDecoder().decode(bits));
    }
}
