package io.lowwater.cli.trace;

import io.lowwater.cli.input.Parsed;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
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
     * Sets up the join of orders with these partners.
     *
     * @param oneTopic whether both inputs share a topic, and so a watermark
     */
    public OrderTrace(Settings settings, OrderStream partners, boolean oneTopic, Events events) {
        orders = settings.orders();
        changes = new ChangesInMemory(settings);
        this.events = events;
        description = Join.of(orders.join(partners));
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
        events.heading(describe(record));
        if (!description.takes(record)) {
            events.remark("belongs to the other join; see --join");
            return;
        }
        int held = join.held();
        join.add(record);
        join.flush();
        if (join.held() > held) {
            events.remark("is held for partners from "
                    + events.time(description.earliestPartner(record)) + " to "
                    + events.time(description.latestPartner(record)));
        }
        if (!record.isWithdrawal()) {
            (record.isOrder() ? left : right).observe(record.ts());
        }
        long watermark = Math.min(left.watermark(), right.watermark());
        String slower = left.watermark() <= right.watermark()
                ? "orders"
                : description.right().stream().word();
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

    private String describe(OrderRecord record) {
        String name = (record.isOrder() ? "" : record.stream().noun() + " " + record.id() + " of ") + "order "
                + record.orderId();
        return record.isWithdrawal() ? "the end of " + name : name + " at " + events.time(record.ts());
    }

    private static JsonObject identify(JsonObject json, OrderRecord record) {
        json.text("stream", record.stream().word()).text("order_id", record.orderId());
        if (!record.isOrder()) {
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
                            json -> description.addColumns(json.text("order_id", change.orderId()), row));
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
                        case TOO_MANY_PAIRS -> "its order id has too many records";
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
