package io.lowwater.dwd.join;

import static io.lowwater.config.StreamDeclaration.LINES;
import static io.lowwater.config.StreamDeclaration.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Position;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.operators.co.IntervalJoinOperator;
import org.apache.flink.streaming.util.KeyedTwoInputStreamOperatorTestHarness;
import org.apache.flink.util.Collector;

class IntervalJoinTest {
    private final List<KeyChange> changes = new ArrayList<>();
    private final List<Arriving> late = new ArrayList<>();
    private final List<IntervalJoin.Cause> settled = new ArrayList<>();

    @Property(tries = 200, seed = "1")
    void onTimePairsAreFlinksOwn(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        long lower = 2L * (random.nextInt(12) - 8);
        long upper = lower + 2L * random.nextInt(10);
        IntervalJoin join = join(lower, upper, 1000);
        var operator = new IntervalJoinOperator<Integer, Long, Long, String>(
                lower, upper, true, true, null, null, LongSerializer.INSTANCE, LongSerializer.INSTANCE, new Describe());
        Set<String> sent = new HashSet<>();
        try (var flink = new KeyedTwoInputStreamOperatorTestHarness<Integer, Long, Long, String>(
                operator, left -> 0, right -> 0, Types.INT)) {
            flink.open();
            for (int i = 0; i < 200; i++) {
                // Even times and odd watermarks keep clear of Flink's miss exactly on a bound.
                long time = 1000 + 2L * (i - random.nextInt(12));
                StreamDeclaration stream = random.nextBoolean() ? ORDERS : LINES;
                if (sent.add(stream + " " + time)) {
                    join.add(record(stream, time));
                    if (stream == ORDERS) {
                        flink.processElement1(time, time);
                    } else {
                        flink.processElement2(time, time);
                    }
                    join.advance(time - 9);
                    flink.processBothWatermarks(
                            new org.apache.flink.streaming.api.watermark.Watermark(join.watermark()));
                }
            }
            join.flush();
            assertThat(pairs()).containsExactlyInAnyOrderElementsOf(flink.extractOutputValues());
        }
        join.advance(10_000);
        assertThat(join.held()).isZero();
    }

    @Example
    void aPartnerExactlyOnABoundPairsWhenTheWatermarkEqualsItsTime() {
        IntervalJoin join = join(-5, 5, 1000);
        join.add(record(ORDERS, 10));
        join.advance(15);
        join.add(record(LINES, 15));
        join.flush();
        assertThat(pairs()).containsExactly("10 15");
        assertThat(late).isEmpty();
    }

    @Example
    void aRowThatWasHandedOnAloneStillPairsInEitherOrder() {
        for (List<StreamDeclaration> arrivals : List.of(List.of(ORDERS, LINES), List.of(LINES, ORDERS))) {
            IntervalJoin join = join(-5, 5, 1000);
            for (StreamDeclaration stream : arrivals) {
                join.add(record(stream, 10));
                join.flushAll();
            }
            assertThat(changes.get(1).pairs()).contains(changes.get(0).added());
            assertThat(changes.get(1).previous()).isEqualTo(changes.get(0).revision());
            assertThat(pairs()).containsExactly("10 10");
        }
    }

    @Example
    void afterAnEvictionTheKeysNewRowsAreSettled() {
        IntervalJoin join = join(-5, 5, 1);
        for (Arriving record : List.of(record(LINES, 10), record(LINES, 11), record(ORDERS, 12))) {
            join.add(record);
            join.flushAll();
        }
        assertThat(join.held()).isOne();
        assertThat(pairs()).isEmpty();
        assertThat(settled).containsExactly(IntervalJoin.Cause.INCOMPLETE_KEY);
    }

    @Example
    void anUpdateOfAHeldRowIsPairedFromMemoryEvenAfterItsIntervalButOnlyIfItIsSureToBeTheNewest() {
        IntervalJoin join = join(-5, 5, 2, "maxwell");
        join.add(record(ORDERS, 10));
        join.add(record(LINES, 11));
        join.advance(1000);
        join.add(update(10, 2, 20));
        join.flush();
        assertThat(pairs()).containsExactly("10 11", "10 11");
        assertThat(settled).isEmpty();
        for (Arriving doubtful : List.of(update(10, 2, 13), update(10, 3, 20), update(30, 2, 20))) {
            join = join(-5, 5, 2, "maxwell");
            join.add(record(ORDERS, 10));
            join.add(doubtful);
        }
        assertThat(settled).hasSize(3).containsOnly(IntervalJoin.Cause.CHANGED);
    }

    /** An update of the order whose time was 10, and whose insert lay at offset 13 of partition 2. */
    private static Arriving update(long time, int partition, long offset) {
        return new Arriving(
                Arrival.CHANGED,
                new Entry(true, "1", "10", time, new byte[0]),
                0,
                new Position(1, partition, offset, 0));
    }

    private IntervalJoin join(long lower, long upper, int maxHeld) {
        return join(lower, upper, maxHeld, "json");
    }

    private IntervalJoin join(long lower, long upper, int maxHeld, String format) {
        changes.clear();
        Settings settings = Settings.of(Map.of(
                "orders.format", format, "orders.lines.lower", lower + "ms", "orders.lines.upper", upper + "ms"));
        return new IntervalJoin(Join.all(settings.dwd()).get(0), maxHeld, new IntervalJoin.Output() {
            @Override
            public void change(KeyChange change) {
                changes.add(change);
            }

            @Override
            public void late(Arriving row) {
                late.add(row);
            }

            @Override
            public void settle(Entry entry, IntervalJoin.Cause cause) {
                settled.add(cause);
            }
        });
    }

    private Stream<String> pairs() {
        return changes.stream().map(KeyChange::pairs).flatMap(pairs -> IntStream.range(0, pairs.length / 2)
                .mapToObj(i -> pairs[2 * i].time() + " " + pairs[2 * i + 1].time()));
    }

    private static Arriving record(StreamDeclaration stream, long time) {
        return Arriving.of(
                JoinTask.LINES_JOIN.side(stream == ORDERS), JoinTask.row(stream.name(), Arrival.NEW, "1", "a", time));
    }

    private static final class Describe extends ProcessJoinFunction<Long, Long, String> {
        @Override
        public void processElement(Long order, Long line, Context context, Collector<String> out) {
            out.collect(order + " " + line);
        }
    }
}
