package io.lowwater.dwd.join;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;

/** The forms in which a join gets and keeps rows, against plain lists. */
class HoldingTest {
    @Property(tries = 300, seed = "2")
    void rowsLeaveByExpiryAndThenByArrival(@ForAll long seed) {
        Random random = new Random(seed);
        ExpiryQueue queue = new ExpiryQueue();
        List<Held> plain = new ArrayList<>();
        int spread = 1 << random.nextInt(12);
        for (int step = 0; step < 300; step++) {
            Held held = new Held(
                    new HeldKey("a"),
                    Arriving.of(JoinTask.LINES_JOIN.left(), JoinTask.row("orders", Arrival.NEW, "a", "", 0)),
                    random.nextInt(-spread, spread));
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
    void rowsComeOutOfBundlesAsTheyWentIn(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        List<StoredRow> sent = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            String id = "€".repeat(random.nextInt(200) == 0 ? 20_000 : random.nextInt(9)) + i;
            sent.add(JoinTask.row(
                    random.nextBoolean() ? "orders" : "lines",
                    Arrival.values()[random.nextInt(3)],
                    "é",
                    id,
                    random.nextInt(20)));
        }
        List<Arriving> received = new ArrayList<>();
        try (var bundler = new OneInputStreamOperatorTestHarness<>(new BundleEntries(JoinTask.LINES_JOIN))) {
            bundler.open();
            bundler.processElement(sent, 0);
            bundler.prepareSnapshotPreBarrier(1);
            bundler.extractOutputValues().forEach(bundle -> received.addAll(JoinTask.unpack(bundle)));
        }
        assertThat(received)
                .map(HoldingTest::parts)
                .containsExactlyElementsOf(JoinTask.LINES_JOIN.sides().stream()
                        .flatMap(side -> sent.stream()
                                .filter(row -> row.stream().equals(side.stream().name()))
                                .map(row -> parts(Arriving.of(side, row))))
                        .toList());
    }

    private static List<Object> parts(Arriving row) {
        Entry entry = row.entry();
        return List.of(
                row.arrival(),
                row.timestamp(),
                row.position(),
                entry.isLeft(),
                entry.key(),
                entry.token(),
                entry.time(),
                new String(entry.members(), UTF_8));
    }
}
