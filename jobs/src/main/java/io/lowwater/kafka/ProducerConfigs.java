package io.lowwater.kafka;

import io.lowwater.config.KafkaSettings;
import io.lowwater.config.SettingsException;
import java.util.List;
import java.util.OptionalInt;
import java.util.Properties;
import org.apache.kafka.clients.producer.ProducerConfig;

/**
 * Configures a producer so that its batches fit the topics that it writes. The broker refuses a batch above a topic's
 * {@code max.message.bytes}. Kafka's client before 4.2 then splits it into parts of {@code batch.size}, and so never
 * gets it through if that size is above the limit too.
 */
public final class ProducerConfigs {
    /** Kafka's own default for {@code batch.size}. A topic that takes less would stall other producers too. */
    private static final int CAUTIOUS_BATCH_BYTES = 16_384;

    private ProducerConfigs() {}

    /** Asks Kafka for the topics' limits. If it does not tell, the batches are small unless the user has set their size. */
    public static Properties forTopics(KafkaSettings kafka, List<String> names) {
        try (Topics topics = new Topics(kafka)) {
            return withLimit(kafka, topics.maxMessageBytes(names));
        }
    }

    public static Properties withLimit(KafkaSettings kafka, OptionalInt maxMessageBytes) {
        Properties config = kafka.producer();
        int wanted = batchSize(config);
        int fallback = kafka.properties().containsKey(ProducerConfig.BATCH_SIZE_CONFIG) ? wanted : CAUTIOUS_BATCH_BYTES;
        // The client only estimates a batch's compressed size, so a batch may grow beyond the size that is set.
        int size = maxMessageBytes.isPresent() ? Math.min(wanted, maxMessageBytes.getAsInt() / 2) : fallback;
        config.setProperty(ProducerConfig.BATCH_SIZE_CONFIG, Integer.toString(size));
        return config;
    }

    public static int batchSize(Properties config) {
        String size = config.getProperty(ProducerConfig.BATCH_SIZE_CONFIG);
        try {
            return Integer.parseInt(size.strip());
        } catch (NumberFormatException e) {
            throw new SettingsException(
                    "kafka.properties.batch.size has the bad value '" + size + "': expected a number of bytes");
        }
    }
}
