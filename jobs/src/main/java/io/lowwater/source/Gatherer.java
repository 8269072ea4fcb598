package io.lowwater.source;

import io.lowwater.ingest.Batcher;
import io.lowwater.ingest.DeadLetter;
import io.lowwater.ingest.Decoder;
import io.lowwater.ingest.Message;
import io.lowwater.ingest.Position;
import io.lowwater.result.TaskWatermark;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Decodes one partition's messages, in order, and gathers their outcomes. */
final class Gatherer<T> implements Decoder.Outcomes<T> {
    private final Input<T> input;
    private final int generation;
    private final Batcher<T> batcher;
    private int partition;
    private List<DeadLetter> letters = new ArrayList<>();
    private int accepted;
    private int skipped;
    private long newestTime = TaskWatermark.NONE;
    private long nextOffset;
    private long timestamp;

    Gatherer(Input<T> input, int generation) {
        this.input = input;
        this.generation = generation;
        batcher = input.decoder().batcher();
    }

    void add(ConsumerRecord<byte[], byte[]> raw) {
        partition = raw.partition();
        nextOffset = raw.offset() + 1;
        timestamp = raw.timestamp();
        byte[] value = raw.value();
        long time = value == null
                ? Batcher.UNUSUAL
                : batcher.addIfUsual(value, timestamp, generation, partition, raw.offset());
        if (time == Batcher.UNUSUAL) {
            input.decoder()
                    .decode(new Message(raw.topic(), generation, partition, raw.offset(), timestamp, value), this);
        } else {
            count(time);
        }
    }

    /** The number of outcomes gathered. Every message has at least one. */
    int size() {
        return accepted + letters.size() + skipped;
    }

    /** The last message's Kafka timestamp. */
    long timestamp() {
        return timestamp;
    }

    /** Hands over the outcomes, and starts afresh. */
    Decoded<T> take() {
        Decoded<T> decoded =
                new Decoded<>(batcher.take(), letters, accepted, skipped, partition, nextOffset, newestTime);
        letters = new ArrayList<>();
        accepted = 0;
        skipped = 0;
        newestTime = TaskWatermark.NONE;
        return decoded;
    }

    @Override
    public void accept(T record) {
        batcher.add(record);
        count(input.time().applyAsLong(record));
    }

    @Override
    public void implied(T record) {
        batcher.add(record);
    }

    @Override
    public void refuse(DeadLetter letter) {
        letters.add(letter);
    }

    @Override
    public void skip(Position position) {
        skipped++;
    }

    private void count(long time) {
        accepted++;
        newestTime = Math.max(newestTime, time);
    }
}
