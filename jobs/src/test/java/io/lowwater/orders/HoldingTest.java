package io.lowwater.orders;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.OrderStream;
import io.lowwater.config.StreamId;
import io.lowwater.core.Position;
import io.lowwater.flink.ShardBundle;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/** The forms in which a join gets and keeps records, against plain lists. */
class HoldingTest {
    private static final Comparator<Held> BY_PLACE = Comparator.<Held, Boolean>comparing(held -> held.record.isLeft())
            .thenComparingLong(held -> held.record.ts())
            .thenComparing(held -> held.record.id());

    @Property(tries = 300, seed = "1")
    void fewOrManyRecordsAreFoundInOrder(@ForAll long seed) {
        Random random = new Random(seed);
        HeldRecords records = new HeldRecords();
        List<Held> plain = new ArrayList<>();
        int most = 1 + random.nextInt(3 * HeldRecords.FEW);
        for (int step = 0; step < 200; step++) {
            Held held = held(random, 0);
            boolean free = plain.stream().noneMatch(other -> BY_PLACE.compare(held, other) == 0);
            assertThat(records.add(held)).isEqualTo(free);
            if (free) {
                plain.add(held);
            }
            while (plain.size() > most || (!plain.isEmpty() && random.nextInt(4) == 0)) {
                records.remove(plain.remove(random.nextInt(plain.size())));
            }
            boolean orders = random.nextBoolean();
            long from = random.nextInt(20);
            long to = from + random.nextInt(10);

            assertThat(records.isEmpty()).isEqualTo(plain.isEmpty());
            assertThat(records.between(orders, from, to))
                    .containsExactlyElementsOf(plain.stream()
                            .filter(one -> one.record.isLeft() == orders)
                            .filter(one -> one.record.ts() >= from && one.record.ts() <= to)
                            .sorted(BY_PLACE)
                            .toList());
        }
    }

    @Property(tries = 300, seed = "2")
    void recordsLeaveByExpiryAndThenByArrival(@ForAll long seed) {
        Random random = new Random(seed);
        ExpiryQueue queue = new ExpiryQueue();
        List<Held> plain = new ArrayList<>();
        int spread = 1 << random.nextInt(12);
        for (int step = 0; step < 300; step++) {
            Held held = held(random, random.nextInt(-spread, spread));
            queue.add(held);
            plain.add(held);
            plain.sort(Comparator.comparingLong(one -> one.expiry));
            assertThat(queue.hasBefore(plain.get(0).expiry)).isFalse();
            assertThat(queue.hasBefore(plain.get(0).expiry + 1)).isTrue();
            while (!plain.isEmpty() && (step == 299 || random.nextInt(3) == 0)) {
                assertThat(queue.remove()).isSameAs(plain.remove(0));
            }
            assertThat(queue.size()).isEqualTo(plain.size());
        }
        assertThat(queue.hasBefore(Long.MAX_VALUE)).isFalse();
    }

    @Property(tries = 10, seed = "3")
    void recordsComeOutOfBundlesAsTheyWentIn(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        List<OrderRecord> sent = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            sent.add(record(random));
        }
        List<OrderRecord> received = new ArrayList<>();
        try (var bundler = new OneInputStreamOperatorTestHarness<>(new BundleOrderRecords(JoinTask.LINES_JOIN))) {
            bundler.open();
            bundler.processElement(sent, 0);
            bundler.prepareSnapshotPreBarrier(1);
            for (ShardBundle<OrderRecord> bundle : bundler.extractOutputValues()) {
                for (ByteBuffer in = ByteBuffer.wrap(bundle.records()); in.hasRemaining(); ) {
                    received.add(BundleOrderRecords.next(in, JoinTask.LINES_JOIN));
                }
            }
        }

        assertThat(received).isEqualTo(sent);
    }

    private static Held held(Random random, long expiry) {
        return new Held(new HeldOrder("é"), record(random), expiry);
    }

    private static OrderRecord record(Random random) {
        boolean order = random.nextInt(3) == 0;
        long time = random.nextInt(20);
        return new OrderRecord(
                StreamId.of(order ? OrderStream.ORDERS : OrderStream.LINES),
                OrderRecord.Kind.EVENT,
                "é",
                order ? "" : "line " + random.nextInt(4),
                time,
                time,
                random.nextBoolean() ? null : "€".repeat(random.nextInt(9)),
                decimal(random),
                decimal(random),
                random.nextInt(200) == 0 ? "€".repeat(20_000) : null,
                random.nextLong(),
                new Position(1, 2, random.nextLong(), 3),
                null,
                null);
    }

    private static BigDecimal decimal(Random random) {
        BigInteger digits = new BigInteger(random.nextInt(random.nextBoolean() ? 70 : 250), random);
        return random.nextInt(9) == 0
                ? null
                : new BigDecimal(random.nextBoolean() ? digits : digits.negate(), random.nextInt(39));
    }
}
