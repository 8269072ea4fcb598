package io.lowwater.cli.verify;

import io.lowwater.cli.term.Progress;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Position;
import io.lowwater.core.Times;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoder;
import io.lowwater.format.Message;
import io.lowwater.kafka.TopicReader;
import io.lowwater.kafka.Topics;
import io.lowwater.kafka.Topics.Topic;
import io.lowwater.postgres.Staging;
import io.lowwater.progress.FutureMessages;
import io.lowwater.progress.SourceProgress;
import io.lowwater.progress.SourceProgress.Mark;
import io.lowwater.progress.TopicStart;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads topics again, against a snapshot of the database. A record before the snapshot's progress is in its rows or on
 * a late topic. A later one is pending: the rows may or may not have it, so the rows that it could change are not compared.
 */
final class Replay {
    private final Connection connection;
    private final Settings settings;
    private final Topics topics;
    private final TopicReader reader;
    private final DeadLetterCheck letters;
    private final EarlierSettings earlier;
    private final PrintWriter err;
    private final Map<List<Integer>, Long> stored = new HashMap<>();

    Replay(
            Connection connection,
            Settings settings,
            Topics topics,
            TopicReader reader,
            DeadLetterCheck letters,
            EarlierSettings earlier,
            PrintWriter err) {
        this.connection = connection;
        this.settings = settings;
        this.earlier = earlier;
        this.topics = topics;
        this.reader = reader;
        this.letters = letters;
        this.err = err;
    }

    DeadLetterCheck letters() {
        return letters;
    }

    EarlierSettings earlier() {
        return earlier;
    }

    /** Whether the snapshot's progress had not reached the position, in a topic that has been read. */
    boolean isPending(Position position) {
        return position.offset()
                >= stored.getOrDefault(List.of(position.generation(), position.partition()), Long.MAX_VALUE);
    }

    /** Gives each accepted record of a source topic, and whether it is pending, to the taker. */
    <T> void source(String name, Decoder<T> decoder, Account account, BiConsumer<T, Boolean> taker)
            throws SQLException {
        Topic topic = topics.require(name);
        int generation = TopicStart.generation(connection, topic);
        long now = System.currentTimeMillis();
        long latestLikely = now + settings.maxFuture().toMillis();
        account.noteRemoved(List.of(SourceProgress.newestTimeBefore(connection, name, generation)), latestLikely, now);
        account.hasLostItsStart = account.removedThrough != Times.NONE;
        Map<TopicPartition, Long> ends = reader.ends(topic.partitions());
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        long total = ends.keySet().stream()
                .mapToLong(one -> Math.max(0, ends.getOrDefault(one, 0L) - beginnings.getOrDefault(one, 0L)))
                .sum();
        try (Progress progress = Progress.ofCount(err, "Reading " + name, total)) {
            long[] messages = {0};
            for (TopicPartition partition : topic.partitions()) {
                List<Mark> marks = SourceProgress.marks(connection, generation, partition.partition());
                long next = marks.get(marks.size() - 1).offset();
                stored.put(List.of(generation, partition.partition()), next);
                Tally<T> tally = new Tally<>(marks, account, taker);
                long from = Math.max(marks.get(0).offset(), beginnings.getOrDefault(partition, 0L));
                read(generation, partition, from, ends.getOrDefault(partition, 0L), message -> {
                    tally.begin(message);
                    decoder.decode(message, tally);
                    progress.update(++messages[0]);
                });
                account.hasLostItsStart |= from > marks.get(0).offset();
                Mark whole = tally.wholeFrom(from);
                account.noteRemoved(
                        marks.subList(0, marks.indexOf(whole) + 1).stream()
                                .map(Mark::newestTime)
                                .toList(),
                        latestLikely,
                        Math.min(now, tally.firstTimestampAfter(whole)));
                if (from > next) {
                    account.removedThrough = Limits.LATEST_TIME;
                }
                letters.covers(
                        generation,
                        partition.partition(),
                        Math.max(from, whole.offset()),
                        next,
                        ends.getOrDefault(partition, 0L));
            }
        }
        earlier.add(name, generation, ends, letters.lostSchemas(generation));
    }

    /** Gives each record that the reconciler had yet to store to the taker. Returns their number. */
    <T> long late(String name, Decoder<T> decoder, Consumer<T> taker) throws SQLException {
        Topic topic = topics.require(name);
        int generation = TopicStart.generation(connection, topic);
        Map<TopicPartition, Long> beginnings = topics.offsets(topic, OffsetSpec.earliest());
        Account account = new Account();
        for (Map.Entry<TopicPartition, Long> end :
                reader.ends(topic.partitions()).entrySet()) {
            List<Mark> marks =
                    SourceProgress.marks(connection, generation, end.getKey().partition());
            Tally<T> tally = new Tally<>(marks, account, (record, pending) -> taker.accept(record));
            long from = Math.max(marks.get(marks.size() - 1).offset(), beginnings.getOrDefault(end.getKey(), 0L));
            read(generation, end.getKey(), from, end.getValue(), message -> {
                tally.begin(message);
                decoder.decode(message, tally);
            });
        }
        return account.read;
    }

    private void read(int generation, TopicPartition partition, long from, long to, Consumer<Message> taker)
            throws SQLException {
        boolean isChecked = FutureMessages.areChecked(settings, partition.topic());
        FutureMessages future = new FutureMessages(generation, partition.partition(), query -> {
            try {
                return query.on(connection);
            } catch (SQLException e) {
                throw new Staging.Failed(e);
            }
        });
        try {
            reader.read(
                    partition,
                    from,
                    to,
                    raw -> taker.accept(Message.of(isChecked ? future.corrected(raw) : raw, generation)));
        } catch (Staging.Failed e) {
            throw e.cause;
        }
    }

    /** Counts the records between each two marks of past progress. If there are fewer than the job saw, Kafka has deleted some. */
    private final class Tally<T> implements Decoder.Outcomes<T> {
        private final List<Mark> marks;
        private final long[] found;
        private final long[] messages;
        private final long[] firstTimestamps;
        private final Account account;
        private final BiConsumer<T, Boolean> taker;
        private int stretch;
        private long timestamp;

        Tally(List<Mark> marks, Account account, BiConsumer<T, Boolean> taker) {
            this.marks = marks;
            this.account = account;
            this.taker = taker;
            found = new long[marks.size() + 1];
            messages = new long[marks.size() + 1];
            firstTimestamps = new long[marks.size() + 1];
        }

        void begin(Message message) {
            while (stretch < marks.size() && marks.get(stretch).offset() <= message.offset()) {
                stretch++;
            }
            timestamp = message.timestamp();
            if (messages[stretch]++ == 0) {
                firstTimestamps[stretch] = timestamp;
            }
        }

        /** The Kafka timestamp of the message that follows the mark, or the greatest long if that is not known. */
        long firstTimestampAfter(Mark mark) {
            long first = firstTimestamps[marks.indexOf(mark) + 1];
            return first > 0 ? first : Long.MAX_VALUE;
        }

        /** The earliest mark after which no record is missing, given the first offset that Kafka still has. */
        Mark wholeFrom(long beginning) {
            int mark = marks.size() - 1;
            while (mark > 0 && isWhole(mark, beginning)) {
                mark--;
            }
            return marks.get(mark);
        }

        /**
         * A stretch is whole if it has a message at every offset, or for every record that the job counted. Other settings may make more records of
         * the same messages, so the number of records found is trusted only where retention has not cut into the stretch.
         */
        private boolean isWhole(int mark, long beginning) {
            Mark from = marks.get(mark - 1);
            Mark to = marks.get(mark);
            long counted = to.records() - from.records();
            return messages[mark] == to.offset() - from.offset()
                    || (from.offset() < beginning ? messages[mark] : found[mark]) >= counted;
        }

        @Override
        public void accept(T record) {
            taker.accept(record, count());
        }

        @Override
        public void implied(T record) {
            taker.accept(record, stretch == marks.size());
        }

        @Override
        public void refuse(DeadLetter letter) {
            if (!count()) {
                account.refused++;
                letters.expect(letter, timestamp);
            }
        }

        @Override
        public void refuseWithoutLetter() {
            account.refused += count() ? 0 : 1;
        }

        @Override
        public void skip(Position position) {
            count();
        }

        /** Returns whether the record is pending. */
        private boolean count() {
            boolean pending = stretch == marks.size();
            found[stretch]++;
            account.read++;
            account.pending += pending ? 1 : 0;
            return pending;
        }
    }

    TopicReader reader() {
        return reader;
    }
}
