package io.lowwater.cli.trace;

import io.lowwater.cli.input.Parsed;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.Settings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.flink.EventClock;
import io.lowwater.format.JsonObject;
import io.lowwater.orders.IntervalJoin;
import io.lowwater.orders.Join;
import io.lowwater.orders.JoinRow;
import io.lowwater.orders.OrderChange;
import io.lowwater.orders.OrderRecord;
import io.lowwater.orders.changedata.ChangesInMemory;
import io.lowwater.orders.changedata.SourceChange;
import java.util.Optional;
import java.util.function.Consumer;

/** Drives one of the orders job's joins one record at a time, and explains it. */
final class OrderTrace implements Consumer<Parsed> {
    private final OrderSettings orders;
    private final ChangesInMemory changes;
    private final Join description;
    private final Events events;
    private final EventClock left;
    private final EventClock right;
    private final IntervalJoin join;

    /**
     * Sets up the join.
     *
     * @param oneTopic whether both inputs share a topic, and so a watermark
     */
    public OrderTrace(Settings settings, JoinSettings traced, boolean oneTopic, Events events) {
        orders = settings.orders();
        changes = new ChangesInMemory(settings);
        this.events = events;
        description = Join.of(settings, traced);
        left = new EventClock(orders.watermarkDelay());
        right = oneTopic ? left : new EventClock(orders.watermarkDelay());
        join = new IntervalJoin(description, Integer.MAX_VALUE, new Explanation());
    }

    @Override
    public void accept(Parsed row) {
        events.begin(row);
        row.orders().forEach(this::add);
        for (SourceChange change : row.changes()) {
            if (change.truncates()) {
                events.heading("a truncate of " + change.table());
            }
            changes.apply(change, this::add, letter -> {
                events.heading("a change that cannot be applied");
                events.rejected(letter.detail());
            });
        }
    }

    private void add(OrderRecord record) {
        if (!description.takes(record)) {
            // A record of one of the sides has a copy for this join, and other copies need no word.
            if (record.placement() == null && !description.settings().takes(record.stream())) {
                events.heading(
                        record.stream().builtIn() == null
                                ? "a record of " + record.stream().word()
                                : describe(record));
                events.remark(
                        record.stream().isDimension()
                                ? "is a dimension's row, which no join holds"
                                : "belongs to another join; see --join");
            }
            return;
        }
        events.heading(describe(record));
        int held = join.held();
        join.add(record);
        join.flush();
        if (join.held() > held) {
            events.remark("is held for partners from " + bound(description.earliestPartner(record)) + " to "
                    + bound(description.latestPartner(record)));
        }
        if (!record.isWithdrawal()) {
            (record.isLeft() ? left : right).observe(record.ts());
        }
        long watermark = Math.min(left.watermark(), right.watermark());
        String slower = (left.watermark() <= right.watermark() ? description.left() : description.right())
                .stream().word();
        if (watermark > join.watermark()) {
            events.event(
                    "watermark",
                    "moves to " + events.time(watermark),
                    json -> json.text("watermark", Times.iso(watermark)));
            join.advance(watermark);
            join.flush();
        } else if (watermark == Times.NONE) {
            events.remark("there is no watermark until " + slower + " have one too");
        } else {
            events.remark("the watermark stays at " + events.time(watermark) + ", where " + slower + " hold it");
        }
    }

    private String bound(long time) {
        return Limits.holdsTime(time) ? events.time(time) : "any time";
    }

    private String describe(OrderRecord record) {
        String name = record.placement() == null
                ? (record.isLeft() ? "" : record.stream().noun() + " " + record.id() + " of ") + "order "
                        + record.orderId()
                : record.stream().noun() + " " + record.id()
                        + Optional.ofNullable(description.shownKey(record.orderId()))
                                .map(key -> " with the key " + key)
                                .orElse(" without a key");
        return record.isWithdrawal() ? "the end of " + name : name + " at " + events.time(record.ts());
    }

    private JsonObject identify(JsonObject json, OrderRecord record) {
        json.text("stream", record.stream().word())
                .text(description.keyColumn(), description.shownKey(record.orderId()));
        if (!record.isLeft() || description.isDeclared()) {
            json.text(record.stream().idField(), record.id());
        }
        return record.isWithdrawal() ? json : json.text("ts", Times.iso(record.ts()));
    }

    private final class Explanation implements IntervalJoin.Output {
        @Override
        public void change(OrderChange change) {
            for (JoinRow row : change.added()) {
                if (row.order() != null && row.partner() != null) {
                    events.event(
                            "pair",
                            describe(row.order()) + " with " + describe(row.partner()),
                            json -> description.addColumns(json.text(description.keyColumn(), change.orderId()), row));
                }
            }
        }

        @Override
        public void late(OrderRecord record, IntervalJoin.Reason reason) {
            String cause =
                    switch (reason) {
                        case BEHIND_WATERMARK -> "it is behind the watermark, " + events.time(join.watermark());
                        case ANOTHER_VERSION -> "it repeats or replaces a record that is held";
                        case WITHDRAWAL -> "it withdraws a row";
                        case TOO_MANY_PAIRS ->
                            "its " + (description.isDeclared() ? "key" : "order id") + " has too many records";
                    };
            String why = cause + ", so it goes to " + orders.lateTopic() + ", and the reconciler settles its pairs";
            events.event("late", why, json -> identify(json, record).text("reason", why));
        }

        @Override
        public void expired(OrderRecord record, boolean matched) {
            events.event(
                    "expired",
                    describe(record) + " is dropped from state" + (matched ? "" : ", with no partner so far"),
                    json -> identify(json, record).raw("matched", Boolean.toString(matched)));
        }
    }
}
