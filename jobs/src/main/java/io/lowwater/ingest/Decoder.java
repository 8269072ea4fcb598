package io.lowwater.ingest;

import java.io.Serializable;

/** Turns a Kafka message into records. No input makes it throw. An instance serves one thread. */
public interface Decoder<T> extends Serializable {

    /** Reports exactly one outcome for each record in the message, in order, and at least one for the message. */
    void decode(Message message, Outcomes<T> outcomes);

    default Batcher<T> batcher() {
        return Batcher.plain();
    }

    /** The three ends of a record. */
    interface Outcomes<T> {
        void accept(T record);

        /**
         * A record that follows from another and is no input record itself: the withdrawal of the old ids of a row
         * whose ids changed. It comes just before that row's own outcome, and shares its position.
         */
        default void implied(T record) {
            accept(record);
        }

        void refuse(DeadLetter letter);

        /** A tombstone, an empty batch, DDL, another table's change or a filtered row. */
        void skip(Position position);
    }
}
