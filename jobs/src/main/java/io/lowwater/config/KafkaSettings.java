package io.lowwater.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How to reach Kafka, and the client properties that every part of the pipeline shares. */
public record KafkaSettings(String bootstrapServers, int partitions, Map<String, Secret> properties)
        implements Serializable {

    static final String PROPERTIES = "kafka.properties.";

    private static final String API_TIMEOUT = "default.api.timeout.ms";
    private static final String REQUEST_TIMEOUT = "request.timeout.ms";

    private static final Setting<List<String>> SERVERS = new Setting<>(
            "kafka.bootstrap-servers", "localhost:9092", "Brokers, as `HOST:PORT` between commas.", text -> {
                List<String> servers = List.of(text.strip().split("[,\\s]+"));
                Setting.require(servers.stream().allMatch(server -> server.matches(".+:\\d{1,5}")), "HOST:PORT");
                return servers;
            });
    private static final Setting<Integer> PARTITIONS = Setting.integer(
            "kafka.partitions",
            "4",
            "Partitions of the topics that `init` creates. The local stack takes 1.",
            1,
            10_000);
    static final List<Setting<?>> ALL = List.of(SERVERS, PARTITIONS);

    static KafkaSettings of(SettingValues values) {
        Map<String, Secret> properties = new TreeMap<>();
        values.under(PROPERTIES).forEach((key, value) -> properties.put(key, new Secret(value)));
        return new KafkaSettings(String.join(",", values.get(SERVERS)), values.get(PARTITIONS), properties);
    }

    public Properties admin() {
        return admin(Duration.ofSeconds(10));
    }

    /** Gives up after this long, unless the user's properties need longer. Kafka refuses a request limit above the overall one. */
    public Properties admin(Duration patience) {
        long overall = millis(API_TIMEOUT, Math.max(patience.toMillis(), millis(REQUEST_TIMEOUT, 0)));
        return client(
                Map.of(API_TIMEOUT, Long.toString(overall), REQUEST_TIMEOUT, Long.toString(Math.min(5000, overall))),
                Map.of());
    }

    /** Reads committed records only, and fails where retention has removed the next one. */
    public Properties consumer() {
        return client(
                Map.of("max.poll.records", "10000", "receive.buffer.bytes", "-1", "isolation.level", "read_committed"),
                Map.of(
                        "auto.offset.reset",
                        "none",
                        "enable.auto.commit",
                        "false",
                        "allow.auto.create.topics",
                        "false"));
    }

    /** Like {@link #consumer}, but with small fetches, so that the partitions of a join's topics take short turns and stay in step. */
    public Properties joinConsumer() {
        Properties consumer = consumer();
        consumer.putIfAbsent("max.partition.fetch.bytes", "131072");
        return consumer;
    }

    /**
     * Makes a consumer of change data take few messages in a poll, unless the user has set their number. A message with its schema has
     * some kilobytes. Thousands of those would wait in the reader's queue for long enough to reach the heap's old generation.
     */
    public Properties withSmallPolls(Properties consumer) {
        if (!properties.containsKey("max.poll.records")) {
            consumer.setProperty("max.poll.records", "500");
        }
        return consumer;
    }

    public Properties producer() {
        return client(
                Map.of("linger.ms", "50", "batch.size", "262144", "compression.type", "lz4", "send.buffer.bytes", "-1"),
                Map.of("acks", "all", "enable.idempotence", "true"));
    }

    /** Masks the secrets in a Kafka client's error message, which may quote a login that it could not parse. */
    public String withoutSecrets(@Nullable String message) {
        String text = String.valueOf(message);
        for (Map.Entry<String, Secret> property : properties.entrySet()) {
            if (property.getKey().matches(".*(password|secret|jaas\\.config|\\.key)")) {
                for (String word : property.getValue().reveal().split("[\\s\"'=;]+", -1)) {
                    text = word.length() < 4 ? text : text.replace(word, "***");
                }
            }
        }
        return text;
    }

    /** The user's properties override the tuning, but not the fixed properties, which exactness rests on. */
    private Properties client(Map<String, String> tuning, Map<String, String> fixed) {
        Properties client = new Properties();
        client.putAll(tuning);
        properties.forEach((key, value) -> client.setProperty(key, value.reveal()));
        client.putAll(fixed);
        client.setProperty("bootstrap.servers", bootstrapServers);
        return client;
    }

    /** A value that is no number is left for Kafka's client to refuse. */
    private long millis(String property, long absent) {
        Secret value = properties.get(property);
        return value != null && value.reveal().matches("\\d{1,10}") ? Long.parseLong(value.reveal()) : absent;
    }
}
