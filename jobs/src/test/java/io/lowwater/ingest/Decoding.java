package io.lowwater.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/** The outcomes of one message. */
final class Decoding<T> implements Decoder.Outcomes<T> {
    static final long NOW = 1_800_000_000_000L;

    final List<T> records = new ArrayList<>();
    final List<DeadLetter> letters = new ArrayList<>();
    int skipped;

    /** Single quotes stand for double ones. */
    static <T> Decoding<T> of(Decoder<T> decoder, String message) {
        return of(decoder, message.replace('\'', '"').getBytes(UTF_8));
    }

    static <T> Decoding<T> of(Decoder<T> decoder, byte[] message) {
        Decoding<T> outcomes = new Decoding<>();
        decoder.decode(new Message("topic", 1, 2, 3, NOW, message), outcomes);
        return outcomes;
    }

    @Override
    public void accept(T record) {
        records.add(record);
    }

    @Override
    public void refuse(DeadLetter letter) {
        letters.add(letter);
    }

    @Override
    public void skip(Position position) {
        skipped++;
    }
}
