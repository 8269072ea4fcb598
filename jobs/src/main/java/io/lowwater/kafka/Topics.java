package io.lowwater.kafka;

import io.lowwater.LowwaterException;
import io.lowwater.config.KafkaSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Asks Kafka about topics, creates them, and explains Kafka's failures to the user. */
public final class Topics implements AutoCloseable {

    private final KafkaSettings settings;
    private final Admin admin;

    /** A topic as it is now. */
    public record Topic(String name, String id, List<TopicPartition> partitions) {
        /** What a broker says that has no topic ids. */
        public static final String UNKNOWN_ID = Uuid.ZERO_UUID.toString();

        /** Whether this may be the topic that had the given id. An unknown id tells nothing. */
        public boolean mayBe(String earlierId) {
            return id.equals(earlierId) || id.equals(UNKNOWN_ID) || earlierId.equals(UNKNOWN_ID);
        }
    }

    public Topics(KafkaSettings settings) {
        this(settings, settings.admin());
    }

    /** Waits longer for an answer than a command does. Several clients that start at once can take seconds over TLS alone. */
    public static Topics forSubmission(KafkaSettings settings) {
        return new Topics(settings, settings.admin(Duration.ofSeconds(30)));
    }

    private Topics(KafkaSettings settings, Properties client) {
        this.settings = settings;
        try {
            admin = Admin.create(client);
        } catch (KafkaException e) {
            throw explain(settings, e);
        }
    }

    /** The id of the cluster. It fails if no broker answers, or if the login is refused. */
    public String clusterId() {
        return await(admin.describeCluster().clusterId());
    }

    public Optional<Topic> find(String name) {
        try {
            TopicDescription topic = await(admin.describeTopics(List.of(name)).allTopicNames())
                    .values()
                    .iterator()
                    .next();
            List<TopicPartition> partitions = topic.partitions().stream()
                    .map(partition -> new TopicPartition(name, partition.partition()))
                    .toList();
            return Optional.of(new Topic(name, topic.topicId().toString(), partitions));
        } catch (LowwaterException e) {
            if (e.getCause() instanceof UnknownTopicOrPartitionException) {
                return Optional.empty();
            }
            throw e;
        }
    }

    public Topic require(String name) {
        return find(name)
                .orElseThrow(() -> new LowwaterException(
                        "Kafka at " + settings.bootstrapServers() + " has no topic " + name + "; run `lowwater init`"));
    }

    /** Whether the ACLs let this client do so to the topic. A broker that does not tell is taken to allow it. */
    public boolean permits(Topic topic, AclOperation operation) {
        DescribeTopicsOptions options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
        return await(admin.describeTopics(List.of(topic.name()), options).allTopicNames()).values().stream()
                .map(TopicDescription::authorizedOperations)
                .allMatch(permitted -> permitted == null || permitted.isEmpty() || permitted.contains(operation));
    }

    /** Creates the topic with the broker's default replication, unless it exists. Returns whether it did. */
    public boolean create(String name, Map<String, String> config) {
        if (find(name).isPresent()) {
            return false;
        }
        NewTopic topic = new NewTopic(name, Optional.of(settings.partitions()), Optional.empty()).configs(config);
        try {
            await(admin.createTopics(List.of(topic)).all());
            return true;
        } catch (LowwaterException e) {
            if (e.getCause() instanceof TopicExistsException) {
                return false;
            }
            throw e;
        }
    }

    /** Whether retention deletes the topic's old records. A broker that does not tell is taken to keep them. */
    public boolean deletesOldRecords(String name) {
        try {
            return options(name).get("cleanup.policy").value().contains("delete");
        } catch (LowwaterException notPermitted) {
            return false;
        }
    }

    /** The smallest {@code max.message.bytes} of the topics, or nothing if Kafka is away or does not tell this client. */
    public OptionalInt maxMessageBytes(List<String> names) {
        List<ConfigResource> topics = names.stream()
                .map(name -> new ConfigResource(ConfigResource.Type.TOPIC, name))
                .toList();
        try {
            return await(admin.describeConfigs(topics).all()).values().stream()
                    .map(config -> config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG))
                    .filter(limit -> limit != null && limit.value() != null)
                    .mapToInt(limit -> Integer.parseInt(limit.value()))
                    .min();
        } catch (LowwaterException notTold) {
            return OptionalInt.empty();
        }
    }

    /** The topic's options. It fails without the ACL DescribeConfigs. */
    public Config options(String name) {
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
        return await(admin.describeConfigs(List.of(topic)).all())
                .values()
                .iterator()
                .next();
    }

    /** Sets one of the topic's options. It fails without the ACL AlterConfigs, and where the cluster does not allow the option. */
    public void setOption(String name, String option, String value) {
        AlterConfigOp change = new AlterConfigOp(new ConfigEntry(option, value), AlterConfigOp.OpType.SET);
        await(admin.incrementalAlterConfigs(
                        Map.of(new ConfigResource(ConfigResource.Type.TOPIC, name), List.of(change)))
                .all());
    }

    /** Deletes the partition's records before the offset. It fails without the ACL Delete. */
    public void deleteBefore(TopicPartition partition, long offset) {
        await(admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
                .all());
    }

    /** For each partition that one of the chosen consumer groups has an offset in, the least such offset. The ACLs may hide groups. */
    @SuppressWarnings({"deprecation", "removal"}) // The client of Flink 1.20 lacks the replacement.
    public Map<TopicPartition, Long> leastCommitted(Predicate<String> isChosen) {
        Map<TopicPartition, Long> least = new HashMap<>();
        for (var group : await(admin.listConsumerGroups().all())) {
            if (isChosen.test(group.groupId())) {
                await(admin.listConsumerGroupOffsets(group.groupId()).partitionsToOffsetAndMetadata())
                        .forEach((partition, committed) -> {
                            if (committed != null) {
                                least.merge(partition, committed.offset(), Math::min);
                            }
                        });
            }
        }
        return least;
    }

    /** Each partition's offset; negative where a time is asked for that no record has reached. */
    public Map<TopicPartition, Long> offsets(Topic topic, OffsetSpec spec) {
        return offsets(topic, spec, new ListOffsetsOptions());
    }

    /** For each partition, the offset up to which every transaction has ended. */
    public Map<TopicPartition, Long> stableEnds(Topic topic) {
        return offsets(topic, OffsetSpec.latest(), new ListOffsetsOptions(IsolationLevel.READ_COMMITTED));
    }

    private Map<TopicPartition, Long> offsets(Topic topic, OffsetSpec spec, ListOffsetsOptions options) {
        Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
        topic.partitions().forEach(partition -> asked.put(partition, spec));
        Map<TopicPartition, Long> offsets = new HashMap<>();
        await(admin.listOffsets(asked, options).all())
                .forEach((partition, info) -> offsets.put(partition, info.offset()));
        return offsets;
    }

    /** One line with the cause and the cure. */
    public static LowwaterException explain(KafkaSettings settings, Throwable failure) {
        String where = "Kafka at " + settings.bootstrapServers();
        Throwable root = failure;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            root = cause;
            if (cause instanceof TimeoutException) {
                return new LowwaterException(
                        "cannot reach " + where + "; start it, or correct kafka.bootstrap-servers and, for TLS or "
                                + "SASL, kafka.properties",
                        cause);
            }
            if (cause instanceof AuthenticationException || cause instanceof AuthorizationException) {
                return new LowwaterException(
                        where + " refused (" + cause.getMessage() + "); check kafka.properties and the ACLs", cause);
            }
        }
        return new LowwaterException(where + " failed: " + settings.withoutSecrets(root.getMessage()), root);
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }

    private <T> T await(Future<T> answer) {
        try {
            return answer.get();
        } catch (ExecutionException e) {
            throw explain(settings, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LowwaterException("interrupted while waiting for Kafka", e);
        }
    }
}
