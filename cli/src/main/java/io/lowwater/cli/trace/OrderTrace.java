package io.lowwater.cli.trace;

import io.lowwater.cli.input.Parsed;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.ingest.JsonObject;
import io.lowwater.ingest.OrderRecord;
import io.lowwater.orders.IntervalJoin;
import io.lowwater.result.DwdMessages;
import io.lowwater.result.IsoTime;
import io.lowwater.result.JoinRow;
import io.lowwater.result.OrderChange;
import io.lowwater.result.TaskWatermark;
import io.lowwater.source.EventClock;
import java.util.function.Consumer;

/** Drives one of the orders job's joins one record at a time, and explains it. */
public final class OrderTrace implements Consumer<Parsed> {
    private final OrderSettings orders;
    private final JoinSettings settings;
    private final Events events;
    private final EventClock left;
    private final EventClock right;
    private final IntervalJoin join;

    /**
     * Sets up the join of orders with these partners.
     *
     * @param oneTopic whether both inputs share a topic, and so a watermark
     */
    public OrderTrace(OrderSettings orders, OrderStream partners, boolean oneTopic, Events events) {
        this.orders = orders;
        this.events = events;
        settings = orders.join(partners);
        left = new EventClock(orders.watermarkDelay());
        right = oneTopic ? left : new EventClock(orders.watermarkDelay());
        join = new IntervalJoin(settings, Integer.MAX_VALUE, new Explanation());
    }

    @Override
    public void accept(Parsed row) {
        events.begin(row);
        row.orders().forEach(this::add);
    }

    private void add(OrderRecord record) {
        events.heading(describe(record));
        if (!record.isOrder() && record.stream() != settings.partners()) {
            events.remark("belongs to the other join; see --join");
            return;
        }
        int held = join.held();
        join.add(record);
        join.flush();
        if (join.held() > held) {
            events.remark("is held for partners from "
                    + events.time(settings.earliestPartner(record.stream(), record.ts())) + " to "
                    + events.time(settings.latestPartner(record.stream(), record.ts())));
        }
        if (!record.isWithdrawal()) {
            (record.isOrder() ? left : right).observe(record.ts());
        }
        long watermark = Math.min(left.watermark(), right.watermark());
        String slower = left.watermark() <= right.watermark()
                ? "orders"
                : settings.partners().word();
        if (watermark > join.watermark()) {
            events.event(
                    "watermark",
                    "moves to " + events.time(watermark),
                    json -> json.text("watermark", IsoTime.of(watermark)));
            join.advance(watermark);
            join.flush();
        } else if (watermark == TaskWatermark.NONE) {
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
        return record.isWithdrawal() ? json : json.text("ts", IsoTime.of(record.ts()));
    }

    private final class Explanation implements IntervalJoin.Output {
        @Override
        public void change(OrderChange change) {
            for (JoinRow row : change.added()) {
                if (row.order() != null && row.partner() != null) {
                    events.event(
                            "pair",
                            describe(row.order()) + " with " + describe(row.partner()),
                            json -> DwdMessages.columns(
                                    json.text("order_id", change.orderId()), settings.partners(), row));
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
