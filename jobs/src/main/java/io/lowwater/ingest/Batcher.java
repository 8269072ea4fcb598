package io.lowwater.ingest;

import java.util.ArrayList;
import java.util.List;

/** Collects a decoder's records into batches. An instance serves one thread. */
public interface Batcher<T> {
    /** No record's time. */
    long UNUSUAL = Long.MIN_VALUE;

    void add(T record);

    /**
     * A shortcut past the decoder for a message that is one record of the usual form.
     *
     * @return the time of the record that it added, or {@link #UNUSUAL} if it leaves the message to the decoder
     */
    default long addIfUsual(byte[] value, long timestamp, int generation, int partition, long offset) {
        return UNUSUAL;
    }

    /** Hands over the records in order, and starts afresh. */
    List<T> take();

    /** Keeps the records as they are. */
    static <T> Batcher<T> plain() {
        return new Batcher<>() {
            private List<T> records = new ArrayList<>();

            @Override
            public void add(T record) {
                records.add(record);
            }

            @Override
            public List<T> take() {
                List<T> taken = records;
                records = new ArrayList<>(taken.size());
                return taken;
            }
        };
    }
}
