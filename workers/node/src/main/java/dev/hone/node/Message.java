package dev.hone.node;

/** What may cross the network. Nothing else has a serializer. */
public interface Message {
    /** Goes up with any change to a message, to a record in one, or to what either side does with it. */
    int PROTOCOL = 8;
}
