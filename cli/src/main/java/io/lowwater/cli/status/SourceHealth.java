package io.lowwater.cli.status;

import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.SourceUrl;
import io.lowwater.core.Times;
import io.lowwater.dwd.audit.AuditLog;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/**
 * What {@code status} can say of the source database and its connector, without asking the source.
 *
 * @param equalAt when all rows were last found equal to it, or {@link Times#NONE}
 */
record SourceHealth(List<String> problems, List<String> notes, long equalAt) {
    private static final String HEARTBEAT_TOPIC = "__debezium-heartbeat.";
    private static final int HEARTBEATS_READ = 10;

    /** A connector has stopped once it has missed so many heartbeats, and the grace time has passed too. */
    private static final int MISSED_HEARTBEATS = 3;

    static SourceHealth take(Connection connection, Topics topics, TopicReader reader, Settings settings)
            throws SQLException {
        List<String> problems = new ArrayList<>();
        List<String> notes = new ArrayList<>();
        List<String> changeTopics = settings.dwd().changeDataTopics();
        if (changeTopics.isEmpty()) {
            return new SourceHealth(problems, notes, Times.NONE);
        }
        for (String name : heartbeatTopics(settings, changeTopics)) {
            topics.find(name)
                    .ifPresent(topic -> checkHeartbeats(
                            settings,
                            topic.name(),
                            lastTimestamps(topics, reader, topic, HEARTBEATS_READ),
                            () -> changeTopics.stream()
                                    .filter(own -> settings.source().heartbeatTopic() != null
                                            || own.startsWith(name.substring(HEARTBEAT_TOPIC.length()) + "."))
                                    .flatMap(own -> lastTimestamps(topics, reader, topics.require(own), 1).stream())
                                    .max(Long::compare)
                                    .orElse(Times.NONE),
                            problems,
                            notes));
        }
        SourceUrl url = settings.source().url().orElse(null);
        if (url == null) {
            notes.add(
                    "This has seen only Kafka, and not the source database, so it cannot tell a change that the connector has lost. Set source.url for that.");
            return new SourceHealth(problems, notes, Times.NONE);
        }
        AuditLog log = AuditLog.read(connection, url);
        problems.addAll(log.problems());
        if (log.predatesSnapshot()) {
            problems.add(
                    "The connector has sent a snapshot since the rows were compared with the source, and a snapshot does not report deleted rows. Once it has ended, the audit compares the rows again, and `lowwater verify --source --repair` mends them.");
        }
        notes.add(
                log.equalAt() == Times.NONE
                        ? "The stored rows have not been found equal to the source yet."
                        : "The source was last found equal " + ago(log.equalAt()) + " ago"
                                + (log.mended() > 0 && log.equalAt() == log.comparedAt()
                                        ? ", once " + Text.count(log.mended(), "row") + " had been mended."
                                        : "."));
        long lastEnded = log.comparedAt() == Times.NONE ? log.attemptedAt() : log.comparedAt();
        if (lastEnded == Times.NONE) {
            problems.add(
                    "The reconciler does not audit the source; submit it with these settings, which have source.url.");
        } else if (log.failure() != null) {
            problems.add("The audit cannot compare the rows with the source: " + log.failure());
        } else if (!DwdLayout.isFilling(connection)
                && System.currentTimeMillis() - lastEnded
                        > 2 * settings.source().auditInterval().toMillis()
                                + 4 * settings.source().grace().toMillis()
                                + Diagnosis.patience(settings)) {
            problems.add(
                    "No audit of the source has ended for " + ago(lastEnded)
                            + "; submit the reconciler with source.url or, if its tables are too large for that time, raise source.audit-interval.");
        }
        return new SourceHealth(problems, notes, log.equalAt());
    }

    /** Debezium's topics are named PREFIX.SCHEMA.TABLE, and a prefix may have dots of its own. */
    private static List<String> heartbeatTopics(Settings settings, List<String> changeTopics) {
        String named = settings.source().heartbeatTopic();
        return named != null
                ? List.of(named)
                : changeTopics.stream()
                        .filter(topic -> topic.matches(".+\\..+\\..+"))
                        .map(topic -> HEARTBEAT_TOPIC + topic.replaceFirst("\\.[^.]*\\.[^.]*$", ""))
                        .distinct()
                        .toList();
    }

    /** The heartbeats themselves tell how often they are due. A connector that still sends changes has only had them switched off. */
    private static void checkHeartbeats(
            Settings settings,
            String topic,
            List<Long> beats,
            LongSupplier lastChange,
            List<String> problems,
            List<String> notes) {
        if (beats.size() < 2) {
            return;
        }
        long[] gaps = IntStream.range(1, beats.size())
                .mapToLong(i -> beats.get(i) - beats.get(i - 1))
                .sorted()
                .toArray();
        long overdue = System.currentTimeMillis()
                - MISSED_HEARTBEATS * gaps[gaps.length / 2]
                - settings.source().grace().toMillis();
        long last = beats.get(beats.size() - 1);
        if (last >= overdue) {
            notes.add("The connector's last heartbeat is " + ago(last) + " old.");
        } else if (lastChange.getAsLong() < overdue) {
            problems.add("The connector has stopped: its last heartbeat on " + topic + " is " + ago(last)
                    + " old. Start it again or, if it is to send no heartbeats, delete that topic.");
        }
    }

    /** The Kafka timestamps of each partition's last messages, in order. */
    private static List<Long> lastTimestamps(Topics topics, TopicReader reader, Topic topic, int count) {
        List<Long> timestamps = new ArrayList<>();
        reader.readLast(topics, topic, count, message -> timestamps.add(message.timestamp()));
        return timestamps.stream().sorted().toList();
    }

    private static String ago(long time) {
        return Text.elapsed(Duration.ofMillis(Math.max(0, System.currentTimeMillis() - time)));
    }
}
