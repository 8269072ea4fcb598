package io.lowwater.cli.setup;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Failures;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Notice;
import io.lowwater.kafka.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ConfigEntry;

/**
 * Gives the topics that the jobs write the options that they need. A topic is created only with options that every managed Kafka allows. The
 * rest are set afterwards, also on topics that exist already, and a refusal of one is only a warning.
 */
record TopicOptions(Topics topics, Settings settings) {
    private static final String POLICY = "cleanup.policy";
    private static final String COMPACTION_LAG = "max.compaction.lag.ms";
    private static final List<String> RETENTION_LIMITS = List.of("retention.ms", "retention.bytes");
    private static final String NO_LIMIT = "-1";

    /** The reconciler reads the alert topic at each start, so that topic is compacted sooner than the others. */
    private static final Duration ALERT_COMPACTION_LAG = Duration.ofHours(6);

    Map<String, String> atCreation(String topic) {
        if (settings.lateTopics().contains(topic)) {
            return Map.of(POLICY, "delete", RETENTION_LIMITS.get(0), NO_LIMIT, RETENTION_LIMITS.get(1), NO_LIMIT);
        }
        return compacted().contains(topic) ? Map.of(POLICY, "compact") : Map.of();
    }

    /** Sets what the topics lack, and returns a warning for each thing that stays amiss. */
    List<Notice> apply() {
        List<Notice> warnings = new ArrayList<>();
        compacted().stream()
                .filter(topics::deletesOldRecords)
                .forEach(topic -> warnings.add(Notice.warning("retention will delete rows from " + topic
                        + ", as from any topic that a broker creates by itself; set its cleanup.policy to compact.")));
        for (String topic : settings.lateTopics()) {
            for (String limit : RETENTION_LIMITS) {
                liftLimit(topic, limit)
                        .ifPresent(why -> warnings.add(Notice.warning("Kafka may delete records from " + topic
                                + " before the reconciler has stored them, since " + why + "; set its " + limit
                                + " to -1.")));
            }
        }
        for (JoinSettings join : settings.dwd().joins()) {
            limitCompactionLag(join.topic(), settings.retention().topics()).ifPresent(warnings::add);
        }
        if (compacted().contains(settings.derived().alertTopic())) {
            limitCompactionLag(settings.derived().alertTopic(), ALERT_COMPACTION_LAG)
                    .ifPresent(warnings::add);
        }
        return warnings;
    }

    private List<String> compacted() {
        return Stream.concat(
                        settings.dwd().joins().stream().map(JoinSettings::topic), settings.derived().topics().stream())
                .toList();
    }

    /** Lifts a limit that the topic has from the broker's defaults. One that was set on the topic is its owner's choice. Returns why a limit stays. */
    private Optional<String> liftLimit(String topic, String limit) {
        boolean isLimited = true;
        try {
            ConfigEntry current = topics.options(topic).get(limit);
            if (current == null) {
                return Optional.empty();
            }
            isLimited = !NO_LIMIT.equals(current.value());
            if (current.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG) {
                return isLimited ? Optional.of("the topic has a limit of its own") : Optional.empty();
            }
            topics.setOption(topic, limit, NO_LIMIT);
            return Optional.empty();
        } catch (LowwaterException refused) {
            return isLimited ? Optional.of(Failures.line(refused)) : Optional.empty();
        }
    }

    /** Returns a warning if the lag stays above the given one. */
    private Optional<Notice> limitCompactionLag(String topic, Duration lag) {
        try {
            ConfigEntry current = topics.options(topic).get(COMPACTION_LAG);
            if (current == null || Long.parseLong(current.value()) > lag.toMillis()) {
                topics.setOption(topic, COMPACTION_LAG, Long.toString(lag.toMillis()));
            }
            return Optional.empty();
        } catch (LowwaterException refused) {
            return Optional.of(Notice.warning("replaced rows stay on " + topic
                    + " until Kafka chooses to compact it, since "
                    + Failures.line(refused) + "; if the cluster allows it, set the topic's " + COMPACTION_LAG + " to "
                    + lag.toMillis() + "."));
        }
    }
}
