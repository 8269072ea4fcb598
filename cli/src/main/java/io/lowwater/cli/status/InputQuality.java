package io.lowwater.cli.status;

import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.config.TableName;
import io.lowwater.dwd.decode.Change;
import io.lowwater.dwd.decode.Decoders;
import io.lowwater.flink.PartitionDecoder;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Sql;
import io.lowwater.progress.PartitionProgress;
import io.lowwater.progress.ReaderHealth;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.TopicStart;
import io.lowwater.sensors.decode.ReadingDecoder;
import io.lowwater.sensors.reading.Reading;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Finds the source topics whose recent records mostly end in no result, or come in a shape that the settings do not describe, and says why. */
record InputQuality(Connection connection, Topics topics, TopicReader reader, Settings settings) {
    /** So many of each partition's last messages are looked at for their tables, and so many last dead letters for their reason. */
    private static final int SAMPLE = 300;

    /** Fewer records may be nothing but a connector's first heartbeats. */
    private static final int FEWEST_SKIPPED = 10;

    List<String> problems() throws SQLException {
        List<String> problems = new ArrayList<>();
        for (String name : settings.sourceTopics()) {
            Topic topic = topics.require(name);
            int generation = TopicStart.generation(connection, topic);
            ReaderHealth.Recent recent = ReaderHealth.recent(connection, generation);
            unknownShapes(name, generation).ifPresent(problems::add);
            if (2 * recent.refused() > recent.all()) {
                problems.add(share(recent.refused(), recent, name) + " were refused" + usualReason(generation) + ".");
            } else if (2 * recent.skipped() > recent.all()) {
                whySkipped(topic, generation, recent)
                        .ifPresent(why ->
                                problems.add(share(recent.skipped(), recent, name) + " were skipped: " + why + "."));
            }
        }
        return problems;
    }

    /** Messages of another shape may be all that a whole gateway sends, so they matter at any share. A single one may be a stray. */
    private Optional<String> unknownShapes(String topic, int generation) throws SQLException {
        List<String> details = new ArrayList<>();
        for (PartitionProgress partition : SourceProgress.progress(connection, generation)) {
            details.addAll(Sql.list(
                    connection,
                    "select detail from dead_letters where generation = ? and kafka_partition = ? and kafka_offset >= ? and reason = 'unknown_shape' limit ?",
                    row -> row.getString(1),
                    generation,
                    partition.partition(),
                    partition.nextOffset() - SAMPLE,
                    SAMPLE));
        }
        return details.size() < 2
                ? Optional.empty()
                : Optional.of(Text.count(details.size()) + " recent records of " + topic
                        + " are in no result, and may be another gateway's; see unknown_shape in dead_letters ("
                        + details.get(0) + ").");
    }

    private String usualReason(int generation) throws SQLException {
        return Sql.list(
                        connection,
                        """
        select reason, min(detail)
        from (select reason, detail from dead_letters where generation = ? order by refused_at desc limit ?) newest
        group by 1 order by count(*) desc limit 1""",
                        row -> ", most as " + row.getString(1) + " (" + row.getString(2) + ")",
                        generation,
                        SAMPLE)
                .stream()
                .findFirst()
                .orElse("");
    }

    /** A shared topic of change data may well be mostly other tables. That is no fault while orders and their partners come too. */
    private Optional<String> whySkipped(Topic topic, int generation, ReaderHealth.Recent recent) throws SQLException {
        List<StreamSettings> streams = settings.dwd().streamsIn(topic.name());
        List<PartitionProgress> progress = SourceProgress.progress(connection, generation);
        boolean isChangeData = streams.stream().anyMatch(StreamSettings::isChangeData);
        Map<TableName, Long> tables = isChangeData ? tables(topic, progress) : Map.of();
        // A dimension or a declared stream may well change too seldom to be among the last messages.
        List<StreamSettings> usual = streams.stream()
                .filter(stream -> stream.declaration().isBuiltIn())
                .toList();
        usual = usual.isEmpty() ? streams : usual;
        List<StreamSettings> absent = new ArrayList<>(usual);
        tables.keySet().forEach(table -> StreamSettings.readerOf(streams, table).ifPresent(absent::remove));
        List<String> others = tables.entrySet().stream()
                .filter(table ->
                        StreamSettings.readerOf(streams, table.getKey()).isEmpty())
                .sorted(Map.Entry.<TableName, Long>comparingByValue().reversed())
                .map(table -> table.getKey().toString())
                .limit(10)
                .toList();
        if (!others.isEmpty() && 2 * absent.size() > usual.size()) {
            return Optional.of("they are of the tables " + String.join(", ", others) + ", but "
                    + absent.stream()
                            .map(stream -> stream.prefix() + ".table is " + stream.table())
                            .collect(Collectors.joining(" and ")));
        }
        // Heartbeats and DDL alone are what a shop without customers sends, so they count only if nothing else has ever
        // come.
        boolean neverAccepted = progress.stream().allMatch(one -> one.accepted() == 0);
        boolean skipsRows = !isChangeData || (others.isEmpty() && !tables.isEmpty());
        boolean skipsAll = neverAccepted
                || (skipsRows && 100 * recent.accepted() < recent.all())
                || (streams.isEmpty() && !readsAnyOfTheLastMessages(topic, progress));
        if (recent.skipped() < FEWEST_SKIPPED || !skipsAll) {
            return Optional.empty();
        }
        if (streams.isEmpty() && settings.sensors().devices().declaresMeasures()) {
            return Optional.of("they have none of the fields of sensors.measures, or fail sensors.filter");
        }
        return Optional.of("they fail a filter, or are tombstones, empty arrays or notices without a row");
    }

    /** The tables that the last stored messages change, and the number of records for each. */
    private Map<TableName, Long> tables(Topic topic, List<PartitionProgress> progress) {
        PartitionDecoder<Change, List<Change>> decoder =
                PartitionDecoder.toList(Decoders.of(settings, topic.name()), Change::time);
        Map<TableName, Long> tables = new HashMap<>();
        decodeLastMessages(topic, progress, decoder, change -> tables.merge(change.table(), 1L, Long::sum));
        tables.remove(TableName.NONE);
        return tables;
    }

    /** After a change to settings that skip everything, the counts still show the earlier readings for a while, but this does not. */
    private boolean readsAnyOfTheLastMessages(Topic topic, List<PartitionProgress> progress) {
        boolean[] found = {false};
        decodeLastMessages(
                topic,
                progress,
                PartitionDecoder.toList(
                        new ReadingDecoder(settings.forSource(
                                settings.readingSourceIn(topic.name()).orElseThrow())),
                        Reading::ts),
                reading -> found[0] = true);
        return found[0];
    }

    private <T> void decodeLastMessages(
            Topic topic, List<PartitionProgress> progress, PartitionDecoder<T, List<T>> decoder, Consumer<T> taker) {
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        for (PartitionProgress one : progress) {
            TopicPartition partition = new TopicPartition(topic.name(), one.partition());
            reader.read(
                    partition,
                    Math.max(beginnings.getOrDefault(partition, 0L), one.nextOffset() - SAMPLE),
                    one.nextOffset(),
                    record -> {
                        decoder.add(record, one.generation());
                        decoder.take().records().forEach(taker);
                    });
        }
    }

    private static String share(double part, ReaderHealth.Recent recent, String topic) {
        return (int) (100 * part / recent.all()) + "% of the recent records of " + topic;
    }
}
