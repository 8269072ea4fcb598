package io.lowwater.format;

import org.jspecify.annotations.Nullable;

/** A binary form of messages, which a {@link Decoder} turns into text before it looks for records. */
public interface Framing {
    /** Every message is text as it is. */
    Framing NONE = (message, value) -> null;

    /**
     * A framed message as text.
     *
     * @param message the message, with its key as text too. Its value is still as it was sent, for a dead letter
     * @param text the value, most often as JSON
     */
    record Unframed(Message message, byte[] text) {}

    /** Returns null if the message's value is not in this framing, and throws a {@link Refusal} if it cannot be read. */
    @Nullable
    Unframed unframe(Message message, byte[] value);

    /** The message's key, as text if it is in this framing. */
    default byte @Nullable [] key(Message message) {
        return message.key();
    }
}
