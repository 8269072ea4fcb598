package io.lowwater.bench;

import io.lowwater.config.Settings;
import org.apache.kafka.clients.producer.Producer;

/** Data that can also be sent live. */
interface PacedData extends Data {
    /** Returns the number of messages. A live run that ends early has none of those that end each partition. */
    long send(Producer<String, String> producer, Settings settings, Pace pace);

    @Override
    default long send(Producer<String, String> producer, Settings settings) {
        return send(producer, settings, Pace.BACKLOG);
    }
}
